package parquet

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// AsVerbatim returns the field with Verbatim set throughout.
func (f Field) AsVerbatim() Field {
	if f.Verbatim {
		return f
	}
	sqlType := f.Type
	f.Verbatim, f.Children = true, slices.Clone(f.Children)
	for i, child := range f.Children {
		f.Children[i] = child.AsVerbatim()
	}
	switch {
	case f.Map:
		f.SetMap()
	case f.IsList():
		f.SetList()
	case f.Type.Kind == types.KindRecord:
		f.SetStruct()
	default:
		f.Type = f.StoredType()
	}
	if f.Default != nil {
		var stored vector.Vector
		_ = ToVerbatim(&f, vector.FromValues(sqlType, f.Default), &stored) // It was read from its stored form.
		f.Default = stored.Value(0)
	}
	if floored, ok := f.Default.(int64); ok {
		f.Default = floored + f.DefaultNanos
	}
	return f
}

// DiffersFromStored reports whether an ordinary read of the field converts or checks values, at any depth, that a
// Verbatim read returns untouched.
func (f *Field) DiffersFromStored() bool {
	return f.Contains(func(part *Field) bool {
		return part.Nanos || part.Map || part.Lists || part.Declared != nil || part.OnlyNull
	})
}

// ToVerbatim resets out to the stored form of some SQL values. verbatim is their field, with Verbatim set. out may point
// into values.
func ToVerbatim(verbatim *Field, values, out *vector.Vector) error {
	t, n := verbatim.Type, values.Len
	switch {
	case values.AllNull() || n == 0:
		out.Fill(t, nil, n)
		return nil
	case verbatim.OnlyNull:
		return pgerr.New(pgerr.DatatypeMismatch, "column %q is of Iceberg's type unknown, which holds only NULL", verbatim.Name)
	case !verbatim.DiffersFromStored():
		out.Alias(values)
		out.Type = t
		return nil
	case values.Type.IsNested():
		return partsToVerbatim(verbatim, values, out)
	}
	out.Reset(t, n)
	for i := range n {
		if values.IsNull(i) {
			out.SetNull(i)
		} else if err := setVerbatim(verbatim, values, out, i); err != nil {
			return err
		}
	}
	out.Narrow()
	return nil
}

// setVerbatim converts one value that is a scalar in SQL.
func setVerbatim(verbatim *Field, values, out *vector.Vector, row int) (err error) {
	switch {
	case verbatim.Declared != nil:
		return verbatim.Declared.store(verbatim.Name, values, out, row)
	case verbatim.Nanos:
		out.Ints[row], err = toNanos(verbatim, values.Ints[row])
		return err
	}
	parsed, err := types.ParseJSONB(values.String(row))
	if err != nil {
		return err
	}
	return setFromJSON(verbatim, parsed, out, row)
}

func toNanos(field *Field, microseconds int64) (int64, error) {
	if nanoseconds, fits := types.MulInt64(microseconds, nanos/micros); fits {
		return nanoseconds, nil
	}
	return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "timestamp out of range for column %q, which holds nanoseconds", field.Name)
}

// partsToVerbatim converts a struct's members or a list's elements.
func partsToVerbatim(verbatim *Field, values, out *vector.Vector) error {
	if values.Layout == types.LayoutEncoded {
		var ok bool
		values, ok = values.Decoded(values.Type, vector.AllRows(values.Len))
		if !ok {
			return errDimensions(verbatim)
		}
	}
	if values.Layout == types.LayoutList {
		out.Relist(verbatim.Type, values)
		return ToVerbatim(&verbatim.Children[0], values.AllElements(new(vector.Vector)), out.Children[0])
	}
	out.ResetStruct(verbatim.Type, len(verbatim.Children), values.Len)
	out.AddNulls(values.Valid)
	for i, child := range out.Children {
		member := new(vector.Vector)
		member.Member(values.Children[i].Type, values, i)
		if err := ToVerbatim(&verbatim.Children[i], member, child); err != nil {
			return err
		}
	}
	return nil
}

// LosesNanos implements catalog.Nanoseconds.
func (f *Field) LosesNanos(verbatim *vector.Vector, row int) bool {
	switch {
	case verbatim.IsNull(row):
	case verbatim.Layout == types.LayoutInt:
		return f.Nanos && verbatim.Ints[row]%(nanos/micros) != 0
	case verbatim.Layout == types.LayoutStruct:
		for i, member := range verbatim.Children {
			if f.Children[i].LosesNanos(member, row) {
				return true
			}
		}
	case verbatim.Type.Kind == types.KindArray:
		element := &f.Children[0]
		if f.Map { // Its elements are structs of its own two children.
			element = f
		}
		elements, from, to := verbatim.FlatElements(row)
		for at := from; at < to; at++ {
			if element.LosesNanos(elements, at) {
				return true
			}
		}
	}
	return false
}
