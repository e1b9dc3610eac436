package parquet

import (
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// shredLevels are a leaf's levels while they are worked out, one nested field after another. rows has each level's row
// in the vector of the current field, or is ended if a NULL or an empty list above that has settled the level.
type shredLevels struct {
	definitions, repetitions []int16
	rows                     []int32
}

const ended = -1

func (s *shredLevels) reset() {
	s.definitions = s.definitions[:0]
	s.repetitions = s.repetitions[:0]
	s.rows = s.rows[:0]
}

func (s *shredLevels) add(definition, repetition int16, row int32) {
	s.definitions = append(s.definitions, definition)
	s.repetitions = append(s.repetitions, repetition)
	s.rows = append(s.rows, row)
}

// shred sets the leaf's levels and values from some rows of a nested column.
func (l *leafWriter) shred(v *vector.Vector, from, to int) error {
	levels, spare := &l.shredded[0], &l.shredded[1]
	levels.reset()
	for row := from; row < to; row++ {
		levels.add(0, 0, int32(row))
	}
	lists := int16(0)
	for _, s := range l.steps {
		if err := levels.enter(s.field, v); err != nil {
			return err
		}
		if v.Layout != s.field.Type.Layout() {
			var ok bool
			v, ok = levels.decode(s.field.Type, v)
			if !ok {
				return errDimensions(l.steps[0].field)
			}
		}
		if s.repeats() {
			lists++
			spare.expand(levels, v, lists)
			levels, spare = spare, levels
			v = v.Children[0]
		}
		if s.field.Map || !s.repeats() {
			v = v.Children[s.child]
		}
	}
	if err := levels.enter(l.Field, v); err != nil {
		return err
	}
	l.levels = levels
	l.rows = levels.liveRows(resize(&l.rows, len(levels.rows))[:0])
	l.values.Gather(v, l.rows)
	l.values.Valid = nil
	return nil
}

func errDimensions(column *Field) error {
	return pgerr.Unsupported("storing in column %q an array that has several dimensions or does not start at 1", column.Name).
		WithHint("An Iceberg list has one dimension. Use a column of type jsonb, and to_jsonb().")
}

// enter ends the levels at which a field is NULL, and raises the definition of the others if it could have been.
func (s *shredLevels) enter(field *Field, v *vector.Vector) error {
	raise := int16(types.BoolToInt(!field.Required))
	for i, row := range s.rows {
		switch {
		case row == ended:
		case !v.IsNull(int(row)):
			s.definitions[i] += raise
		case field.Required:
			return nullViolation(field)
		default:
			s.rows[i] = ended
		}
	}
	return nil
}

// expand sets s to a level for each element of the lists that some levels stand at. depth counts the lists that enclose
// those elements.
func (s *shredLevels) expand(outer *shredLevels, lists *vector.Vector, depth int16) {
	s.reset()
	for i, row := range outer.rows {
		definition := outer.definitions[i]
		repetition := outer.repetitions[i]
		if row == ended || lists.Sizes[row] == 0 {
			s.add(definition, repetition, ended)
			continue
		}
		for element := range lists.Sizes[row] {
			s.add(definition+1, repetition, lists.Offsets[row]+element)
			repetition = depth
		}
	}
}

func (s *shredLevels) liveRows(dst []uint32) []uint32 {
	for _, row := range s.rows {
		if row != ended {
			dst = append(dst, uint32(row))
		}
	}
	return dst
}

// decode returns the rows that the levels stand at as a list or a struct, if they can be, and makes the levels stand
// at those.
func (s *shredLevels) decode(t types.Type, v *vector.Vector) (decoded *vector.Vector, ok bool) {
	decoded, ok = v.Decoded(t, s.liveRows(nil))
	next := int32(0)
	for i, row := range s.rows {
		if row != ended {
			s.rows[i] = next
			next++
		}
	}
	return decoded, ok
}
