// Package vector holds the columns and batches that flow between operators.
//
// A vector's buffers are those of an Arrow array:
//
//	Layout    Arrow type                      Fields
//	Bool      Boolean                         Bools
//	Int       Int64                           Ints
//	Float     Float64                         Floats
//	String    StringView or BinaryView        Views, Buffers
//	          Dictionary of those             Codes, Dict
//	Scaled    Decimal64                       Ints
//	Long      Decimal128                      Wides
//	Decimal   an extension over BinaryView    Views, Buffers
//	Duration  MonthDayNanoInterval            Wides
//	List      ListView                        Offsets, Sizes, Children
//	Struct    Struct                          Children
//	Encoded   an extension over BinaryView    Views, Buffers
//
// A batch is borrowed: it is valid until its producer makes the next one, and nobody else writes to it. Buffers, and
// the list of them, are never written again or reused. So a long string may be kept, though it keeps its whole buffer
// alive. A short one lies in its view, and is borrowed with it.
//
// It imports only types and memory. Start at Vector.
package vector
