package acl

import (
	"fmt"
	"slices"
	"strings"
)

// Privileges is a set of them.
type Privileges uint16

// The privileges, in the order in which an aclitem shows them.
const (
	Insert Privileges = 1 << iota
	Select
	Update
	Delete
	Truncate
	References
	Trigger
	Usage
	Create
	Temporary
	Connect
	Maintain
)

// letters and words are in the order of the privileges.
const letters = "arwdDxtUCTcm"

var words = strings.Fields("INSERT SELECT UPDATE DELETE TRUNCATE REFERENCES TRIGGER USAGE CREATE TEMPORARY CONNECT MAINTAIN")

// Named returns the privilege that SQL means by a word in any case, or 0.
func Named(word string) Privileges {
	word = strings.ToUpper(word)
	if word == "TEMP" {
		return Temporary
	}
	if i := slices.Index(words, word); i >= 0 {
		return 1 << i
	}
	return 0
}

// Has reports whether the set holds all of another.
func (p Privileges) Has(all Privileges) bool { return p&all == all }

// Each lists the privileges one by one.
func (p Privileges) Each() (list []Privileges) {
	for i := range words {
		if p.Has(1 << i) {
			list = append(list, 1<<i)
		}
	}
	return list
}

// String gives SQL's words.
func (p Privileges) String() string {
	var held []string
	for i, word := range words {
		if p.Has(1 << i) {
			held = append(held, word)
		}
	}
	return strings.Join(held, ", ")
}

// spell gives a letter for each privilege, with a star after those that are also in starred.
func (p Privileges) spell(starred Privileges) (text []byte) {
	for i := range letters {
		if p.Has(1 << i) {
			text = append(text, letters[i])
		}
		if starred.Has(1 << i) {
			text = append(text, '*')
		}
	}
	return text
}

// MarshalText gives the letters of an aclitem.
func (p Privileges) MarshalText() ([]byte, error) { return p.spell(0), nil }

// UnmarshalText undoes MarshalText.
func (p *Privileges) UnmarshalText(text []byte) error {
	*p = 0
	for _, letter := range text {
		i := strings.IndexByte(letters, letter)
		if i < 0 {
			return fmt.Errorf("%q is no privilege", letter)
		}
		*p |= 1 << i
	}
	return nil
}

// Kind is a kind of object that has privileges, in the word that errors use for it.
type Kind string

// The kinds. A view is a Table.
const (
	Table    Kind = "table"
	Column   Kind = "column"
	Sequence Kind = "sequence"
	Schema   Kind = "schema"
	Database Kind = "database"
)

// All returns what ALL PRIVILEGES means for the kind.
func (k Kind) All() Privileges {
	switch k {
	case Table:
		return Column.All() | Delete | Truncate | Trigger | Maintain
	case Column:
		return Insert | Select | Update | References
	case Sequence:
		return Select | Update | Usage
	case Schema:
		return Usage | Create
	}
	return Create | Temporary | Connect
}
