// Package arrowformat joins vectors to Apache Arrow.
//
// ToArray and FromArray turn a vector into an arrow-go array and back, and share the buffers. Those arrays have the
// types that suit our kernels, and may hold the bytes of other rows, so they stay in the process.
//
// Writer and Reader carry rows to and from other programs, in Arrow's IPC format. Writer copies just the rows' values
// into the types that every library knows. Reader takes bytes that nobody has checked.
//
// It imports parquet, whose Field describes the columns of any file, and the base layer. Start at ToArray.
package arrowformat
