package iceberg

import "sync"

// cursorPins postpones the removal of files that a cursor may yet read. It knows a table by its folder.
type cursorPins struct {
	mu     sync.Mutex
	tables map[string]*pin
}

type pin struct {
	readers int
	waiting []func()
}

func (t *snapshotTable) Hold() (release func()) {
	h, folder := t.cursors, t.folder()
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.tables[folder] == nil {
		h.tables[folder] = &pin{}
	}
	h.tables[folder].readers++
	return func() {
		for _, remove := range h.release(folder) {
			remove()
		}
	}
}

// release returns the removals that need wait no longer.
func (h *cursorPins) release(folder string) []func() {
	h.mu.Lock()
	defer h.mu.Unlock()
	held := h.tables[folder]
	held.readers--
	if held.readers > 0 {
		return nil
	}
	delete(h.tables, folder)
	return held.waiting
}

func (h *cursorPins) isPinned(folder string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.tables[folder] != nil
}

// postpone arranges to call remove once nothing holds the table. If nothing does now, it returns false instead.
func (h *cursorPins) postpone(folder string, remove func()) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	held := h.tables[folder]
	if held != nil {
		held.waiting = append(held.waiting, remove)
	}
	return held != nil
}
