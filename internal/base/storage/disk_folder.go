package storage

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// diskFormat names the folder, under the one that the user chose, that has the cache's files. Files of another
	// layout must go in a folder with another number.
	diskFormat = "blocks-1"
	// ledgerName is the file with the bytes that the others take, as 8 little-endian bytes. Processes lock it to change it.
	ledgerName = "size"
	// DefaultDiskSize asks for mostDefaultSize, or for half of the free space if that is less.
	DefaultDiskSize = -1
	mostDefaultSize = 10 << 30
	// touchInterval is how exact the times of last use are.
	touchInterval = time.Minute
)

// entryName matches the files that eviction may remove.
var entryName = regexp.MustCompile(`^[0-9a-f]{32}-\w+$`)

// Disk is a cache of remote files' bytes in a local folder. Several processes may share the folder, and any part of it may
// be lost or damaged at any time: that, like every other failure, only makes a read miss. A nil Disk holds nothing.
type Disk struct {
	path string
	// folder is nil until it is first needed, so a process that reads no remote file creates nothing.
	folder atomic.Pointer[os.File]

	mu    sync.Mutex
	limit int64
	// writing is the room that this process has claimed and may not have filled yet.
	writing atomic.Int64
}

// NewDisk returns a cache of at most limit bytes under a folder.
func NewDisk(folder string, limit int64) *Disk {
	return &Disk{path: DiskFolder(folder), limit: limit}
}

// DiskFolder returns where a cache under a folder has all its files.
func DiskFolder(folder string) string { return filepath.Join(folder, diskFormat) }

// Prepare creates the cache's folder if need be, and reports why it cannot be used.
func (d *Disk) Prepare() error {
	if d.folder.Load() != nil {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.folder.Load() != nil {
		return nil
	}
	if err := d.openFolder(); err != nil {
		return err
	}
	// The limit may be lower than the last process's. If the ledger is busy, the next write sees to that.
	_ = d.account(0)
	return nil
}

func (d *Disk) openFolder() error {
	if err := os.MkdirAll(d.path, 0o700); err != nil {
		return err
	}
	folder, err := os.OpenFile(d.path, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	var status unix.Stat_t
	err = unix.Fstat(int(folder.Fd()), &status)
	if err == nil && int(status.Uid) != os.Geteuid() {
		err = fmt.Errorf("%s belongs to another user", d.path)
	}
	if err == nil {
		err = folder.Chmod(0o700)
	}
	if err != nil {
		return errors.Join(err, folder.Close())
	}
	// A folder that this replaces is closed by the collector, since a read may still be using it.
	d.folder.Store(folder)
	return nil
}

// descriptor is an open file of the cache. An os.File would cost more to open than a page costs to read.
type descriptor int

// open goes through the folder that was checked, whatever has taken its name since.
func (d *Disk) open(name string, flags int) (descriptor, error) {
	if err := d.Prepare(); err != nil {
		return 0, err
	}
	folder := d.folder.Load()
	defer runtime.KeepAlive(folder)
	file, err := unix.Openat(int(folder.Fd()), name, flags|unix.O_CLOEXEC|unix.O_NOFOLLOW, 0o600)
	return descriptor(file), err
}

func (file descriptor) close() { _ = unix.Close(int(file)) } // A write that is lost fails its checksum.

// readAt reports whether it filled p.
func (file descriptor) readAt(p []byte, offset int64) bool {
	n, err := unix.Pread(int(file), p, offset)
	return err == nil && n == len(p)
}

// writeAt reports whether it wrote all of p.
func (file descriptor) writeAt(p []byte, offset int64) bool {
	n, err := unix.Pwrite(int(file), p, offset)
	return err == nil && n == len(p)
}

// touch marks the file as recently used, and returns its length.
func (file descriptor) touch() int64 {
	var status unix.Stat_t
	if unix.Fstat(int(file), &status) != nil {
		return 0
	}
	if time.Since(time.Unix(status.Mtim.Unix())) > touchInterval {
		now := unix.NsecToTimeval(time.Now().UnixNano())
		_ = unix.Futimes(int(file), []unix.Timeval{now, now}) // At worst the file is evicted early.
	}
	return status.Size
}

// lock gives up soon, as the process that has the lock may be stopped. Closing the file unlocks it.
func (file descriptor) lock() (err error) {
	const attempts, pause = 200, 100 * time.Microsecond
	for range attempts {
		if err = unix.Flock(int(file), unix.LOCK_EX|unix.LOCK_NB); !errors.Is(err, unix.EWOULDBLOCK) {
			break
		}
		time.Sleep(pause)
	}
	return err
}

func (d *Disk) remove(name string) error {
	folder := d.folder.Load()
	defer runtime.KeepAlive(folder)
	return unix.Unlinkat(int(folder.Fd()), name, 0)
}

// fill calls write with a file, which it creates if need be, once there is room for so many more bytes.
func (d *Disk) fill(name string, bytes int64, write func(descriptor)) {
	if d.Prepare() != nil {
		return
	}
	d.mu.Lock()
	err := d.account(bytes)
	if errors.Is(err, fs.ErrNotExist) && d.openFolder() == nil {
		err = d.account(bytes)
	}
	d.writing.Add(bytes)
	d.mu.Unlock()
	defer d.writing.Add(-bytes)
	if err != nil {
		return
	}
	if file, err := d.open(name, unix.O_WRONLY|unix.O_CREAT); err == nil {
		defer file.close()
		write(file)
	}
}

var errNoRoom = errors.New("there is no room")

// account adds bytes to the ledger, and first evicts files if they would not fit. It is called with d.mu held. The ledger may
// say too much, as when files are lost or written twice. Each eviction sets it right.
func (d *Disk) account(bytes int64) error {
	ledger, err := d.open(ledgerName, unix.O_RDWR|unix.O_CREAT)
	if err != nil {
		return err
	}
	defer ledger.close()
	if err := ledger.lock(); err != nil {
		return err
	}
	var record [8]byte
	isKnown := ledger.readAt(record[:], 0)
	used := int64(binary.LittleEndian.Uint64(record[:]))
	if d.limit == DefaultDiskSize {
		var space unix.Statfs_t
		if err := unix.Fstatfs(int(ledger), &space); err != nil {
			return err
		}
		free := int64(space.Bavail) * int64(space.Bsize) //nolint:unconvert // Bsize has another type on macOS
		d.limit = min((free+min(max(used, 0), mostDefaultSize))/2, mostDefaultSize)
	}
	// Eviction frees a tenth more than it must, so that it is rare.
	target := d.limit - d.limit/10 - bytes
	if target < 0 {
		return errNoRoom
	}
	if !isKnown || used < 0 || used > d.limit-bytes {
		if used, err = d.evict(target); err != nil {
			return err
		}
	}
	binary.LittleEndian.PutUint64(record[:], uint64(used+bytes))
	if !ledger.writeAt(record[:], 0) || used > d.limit-bytes {
		return errNoRoom
	}
	return nil
}

// evict removes the files that were used longest ago, until the rest take no more than target. It returns what they take.
func (d *Disk) evict(target int64) (used int64, _ error) {
	const statBlock = 512
	used = d.writing.Load()
	opened, err := d.open(".", unix.O_RDONLY)
	if err != nil {
		return 0, err
	}
	folder := os.NewFile(uintptr(opened), d.path)
	names, err := folder.Readdirnames(0)
	if err = errors.Join(err, folder.Close()); err != nil {
		return 0, err
	}
	type entry struct {
		name  string
		bytes int64
		used  time.Time
	}
	var entries []entry
	for _, name := range names {
		var status unix.Stat_t
		if entryName.MatchString(name) && unix.Fstatat(int(d.folder.Load().Fd()), name, &status, unix.AT_SYMLINK_NOFOLLOW) == nil {
			entries = append(entries, entry{name, status.Blocks * statBlock, time.Unix(status.Mtim.Unix())})
			used += status.Blocks * statBlock
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return a.used.Compare(b.used) })
	for _, e := range entries {
		if used > target && d.remove(e.name) == nil {
			used -= e.bytes
		}
	}
	return used, nil
}
