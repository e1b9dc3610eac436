// Package regex runs PostgreSQL's regular expressions. It rewrites each for Go's engine, and settles by itself
// what that engine cannot: the longest match, back references and lookaround.
//
// Three shortcuts give the same results sooner. Literal text rules out most rows, a table of states answers whether
// there is a match, and a backtracker finds where it is. Go's engine takes over when the backtracker gives up.
//
// It imports only types, meter, pgerr and invariants. Start at Compile.
package regex
