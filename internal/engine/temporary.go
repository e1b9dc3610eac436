package engine

import (
	"github.com/pggateway/pggateway/internal/catalog"
	"github.com/pggateway/pggateway/internal/memory"
)

type temporaryTables struct{ catalog.Transaction }

func newTemporaryTables(tx catalog.Transaction, _ *memory.Pool) *temporaryTables {
	return &temporaryTables{tx}
}
func (t *temporaryTables) discard() {}
func (t *temporaryTables) dropAll() {}
