package settings

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
)

// Settings is the value of every setting. It never changes once a connection uses it.
type Settings struct {
	TopKPruning, StaticPruning, JoinFilters, JoinReorder, Reflections, DataCache bool

	// Threads is the lesser of askedThreads and one more than extraWorkers.
	Threads                    int
	askedThreads, extraWorkers int
	BatchSize                  int
	OperatorMemory             int64
	// MemoryLimit is in bytes.
	MemoryLimit int64
	// Engine is auto, local or trino.
	Engine         string
	TrinoThreshold float64

	// SessionUser is session_user, and User is current_user, which SET ROLE changes.
	SessionUser, User string

	SearchPath           []string
	RestrictedKinds      []string
	Style                types.Style
	Encoding             *types.Encoding
	ReadOnly, Repeatable bool

	StatementTimeout, IdleTimeout, IdleTransactionTimeout, TransactionTimeout, LockTimeout time.Duration

	// server and own hold the values as SHOW gives them, by lower-case name. own overrides server.
	server, own map[string]string
}

// Declaration declares one setting.
type Declaration struct {
	Name, Initial, Doc string
	// Kind is pg_settings.vartype.
	Kind    string
	Options []string
	// Unit, Least and Most describe an integer.
	Unit        string
	Least, Most int64
	// Reported marks one that ParameterStatus announces, and Fixed one that SET refuses.
	Reported, Fixed bool
	// apply, if set, takes a value of the right kind into the typed fields, and may respell it.
	apply func(c *Settings, value string) (string, error)
}

// Change gives a setting another value.
type Change struct {
	Name, Value string
	// Local limits the change to the transaction.
	Local bool
}

var byName = func() map[string]*Declaration {
	index := map[string]*Declaration{}
	for i := range Declarations {
		index[strings.ToLower(Declarations[i].Name)] = &Declarations[i]
	}
	return index
}()

// Defaults returns the settings that a connection starts with. configured replaces some of the declared values.
func Defaults(memoryLimit int64, version string, configured map[string]string) (*Settings, error) {
	c := &Settings{own: map[string]string{}}
	computed := map[string]string{
		"pggateway.threads":      strconv.Itoa(runtime.GOMAXPROCS(0)),
		"pggateway.memory_limit": strconv.FormatInt(memoryLimit>>10, 10),
		"server_version":         fmt.Sprintf("%s (pggateway %s)", postgresVersion, version),
	}
	for _, d := range Declarations {
		if err := c.assign(&d, cmp.Or(computed[d.Name], d.Initial)); err != nil {
			return nil, err
		}
	}
	c, err := c.WithAll(configured)
	if err != nil {
		return nil, err
	}
	c.server = c.own
	c.own = map[string]string{}
	return c, nil
}

// ForLogin returns the settings of a user who connects and asks for some values.
func (c *Settings) ForLogin(user string, isAdmin bool, asked map[string]string) (*Settings, error) {
	c, err := c.WithAll(asked)
	if err != nil {
		return nil, err
	}
	return c.WithRoles(user, NoRole, isAdmin), nil
}

// NoRole is the value of role while current_user is the session's.
const NoRole = "none"

// WithRoles returns a copy with another session_authorization and role. The caller has checked the right to them.
func (c *Settings) WithRoles(sessionUser, role string, isAdmin bool) *Settings {
	c = c.clone()
	c.own["session_authorization"] = sessionUser
	c.own["role"] = role
	c.own["is_superuser"] = onOff(isAdmin)
	c.SessionUser = sessionUser
	c.User = role
	if role == NoRole {
		c.User = sessionUser
	}
	return c
}

// WithRolesOf returns a copy with the roles of other settings.
func (c *Settings) WithRolesOf(other *Settings) *Settings {
	return c.WithRoles(other.SessionUser, other.Get("role"), other.Get("is_superuser") == onOff(true))
}

// WithAll returns a copy in which several settings have other values.
func (c *Settings) WithAll(values map[string]string) (_ *Settings, err error) {
	c = c.clone()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if c, err = c.With(name, values[name]); err != nil {
			return nil, err
		}
	}
	return c.WithDefaultModes()
}

// WithDefaultModes gives the next transaction the modes that default_transaction_* ask for.
func (c *Settings) WithDefaultModes() (_ *Settings, err error) {
	for _, name := range TransactionModes {
		if value := c.Get("default_" + name); value != c.Get(name) {
			if c, err = c.With(name, value); err != nil {
				return nil, err
			}
		}
	}
	return c, nil
}

// TransactionModes are the settings that last for one transaction only.
var TransactionModes = []string{"transaction_isolation", "transaction_read_only", "transaction_deferrable"}

func (c *Settings) clone() *Settings {
	next := *c
	next.own = maps.Clone(c.own)
	return &next
}

// Find returns a setting as SHOW gives it, by its lower-case name.
func (c *Settings) Find(lowerName string) (string, bool) {
	if value, ok := c.own[lowerName]; ok {
		return value, true
	}
	value, ok := c.server[lowerName]
	return value, ok
}

// Get returns a setting that is known to exist, by its lower-case name.
func (c *Settings) Get(lowerName string) string {
	value, _ := c.Find(lowerName)
	return value
}

// Equal reports whether two values of one server's settings agree in all.
func (c *Settings) Equal(other *Settings) bool { return c == other || maps.Equal(c.own, other.own) }

func errUnknownSetting(name string) error {
	return pgerr.New(pgerr.UndefinedObject, `unrecognized configuration parameter "%s"`, name)
}

const maxCustomSettings = 1000

// With returns a copy in which one setting has another value.
func (c *Settings) With(name, value string) (*Settings, error) {
	lower := strings.ToLower(name)
	next := c.clone()
	switch d := byName[lower]; {
	case d != nil && d.Fixed:
		return nil, pgerr.New(pgerr.CantChangeRuntimeParam, `parameter "%s" cannot be changed`, d.Name)
	case d != nil:
		return next, next.assign(d, value)
	case !strings.Contains(lower, ".") || strings.HasPrefix(lower, "pggateway."):
		return nil, errUnknownSetting(name)
	case len(next.own) > len(Declarations)+maxCustomSettings:
		return nil, pgerr.New(pgerr.ProgramLimitExceeded, "a connection can have at most %d custom settings", maxCustomSettings)
	}
	next.own[lower] = value
	return next, nil
}

func (c *Settings) assign(d *Declaration, text string) (err error) {
	value := text
	switch d.Kind {
	case "bool":
		truth, ok := types.ParseBool(text)
		if !ok {
			return pgerr.New(pgerr.InvalidParameterValue, `parameter "%s" requires a Boolean value`, d.Name)
		}
		value = onOff(truth)
	case "enum":
		value = strings.ToLower(text)
		if truth, ok := types.ParseBool(text); ok && slices.Contains(d.Options, onOff(truth)) {
			value = onOff(truth)
		}
		if !slices.Contains(d.Options, value) {
			return errSettingValue(d.Name, text).WithHint("Available values: %s.", strings.Join(d.Options, ", "))
		}
	case "integer":
		n, ok := parseQuantity(text, d.Unit)
		if !ok {
			return errSettingValue(d.Name, text)
		}
		if n < d.Least || n > d.Most {
			unit := strings.TrimRight(" "+d.Unit, " ")
			return pgerr.New(pgerr.InvalidParameterValue, `%d%s is outside the valid range for parameter "%s" (%d%s .. %d%s)`,
				n, unit, d.Name, d.Least, unit, d.Most, unit)
		}
		value = formatQuantity(n, d.Unit)
	}
	if d.apply != nil {
		if value, err = d.apply(c, value); err != nil {
			return err
		}
	}
	c.own[strings.ToLower(d.Name)] = value
	return nil
}

func errSettingValue(name, value string) *pgerr.Error {
	return pgerr.New(pgerr.InvalidParameterValue, `invalid value for parameter "%s": "%s"`, name, value)
}

func onOff(truth bool) string {
	if truth {
		return "on"
	}
	return "off"
}

type multiple struct {
	suffix string
	factor float64
}

// multiples lists, for each base unit, the units that a value may be written in, largest first.
var multiples = map[string][]multiple{
	"ms": {{"d", 86_400_000}, {"h", 3_600_000}, {"min", 60_000}, {"s", 1000}, {"ms", 1}, {"us", 0.001}},
	"kB": {{"TB", 1 << 30}, {"GB", 1 << 20}, {"MB", 1 << 10}, {"kB", 1}, {"B", 1.0 / 1024}},
}

func parseQuantity(text, unit string) (int64, bool) {
	text = strings.TrimSpace(text)
	number := strings.TrimRightFunc(text, func(r rune) bool { return r > '9' || r == ' ' })
	n, err := strconv.ParseFloat(number, 64)
	if suffix := strings.TrimSpace(text[len(number):]); suffix != "" {
		i := slices.IndexFunc(multiples[unit], func(m multiple) bool { return strings.EqualFold(m.suffix, suffix) })
		if i < 0 {
			return 0, false
		}
		n *= multiples[unit][i].factor
	}
	return int64(math.RoundToEven(n)), err == nil && math.Abs(n) < 1<<62
}

func formatQuantity(n int64, unit string) string {
	for _, m := range multiples[unit] {
		if n > 0 && n%int64(m.factor) == 0 {
			return fmt.Sprint(n/int64(m.factor), m.suffix)
		}
	}
	return strconv.FormatInt(n, 10)
}
