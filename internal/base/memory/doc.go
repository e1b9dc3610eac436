// Package memory shares one budget among queries and caches. Queries reserve before they grow, and spill or wait when
// others hold too much; caches take what is spare and give it back on demand. It also makes large arrays, and uses them again.
//
// It imports only pgerr and invariants. Start at Pool, and then Account.
package memory
