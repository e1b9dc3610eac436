package vector

import "github.com/pggateway/pggateway/internal/base/types"

// Member makes v show the member of each row of src that a path of field numbers leads to, which has type t. It is NULL
// where any struct on the way is.
func (v *Vector) Member(t types.Type, src *Vector, path ...int) {
	member := src
	for _, field := range path {
		if member.Layout != types.LayoutStruct {
			v.encodedMember(t, src, path)
			return
		}
		member = member.Children[field]
	}
	v.Alias(member)
	v.Type = t
	v.Const = src.Const
	for _, field := range path {
		v.AddNulls(src.Valid)
		src = src.Children[field]
	}
}

func (v *Vector) encodedMember(t types.Type, src *Vector, path []int) {
	v.Reset(t, src.Len)
	for i := range src.Len {
		v.Set(i, types.Descend(src.Value(i), path))
	}
	v.Narrow()
}

// Decoded returns the given rows of a vector under LayoutEncoded in the type's own layout, if that can hold them all.
func (v *Vector) Decoded(t types.Type, rows []uint32) (decoded *Vector, ok bool) {
	decoded = new(Vector)
	decoded.Reset(t, len(rows))
	for i, row := range rows {
		decoded.Set(i, v.Value(int(row)))
	}
	decoded.Narrow()
	return decoded, decoded.Layout != types.LayoutEncoded
}
