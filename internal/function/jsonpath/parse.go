package jsonpath

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/pgerr"
	"github.com/pggateway/pggateway/internal/types"
)

// Path is a parsed path.
type Path struct {
	root   *node
	strict bool
}

// node is an operator, an accessor of args[0], or a leaf.
type node struct {
	op    string
	args  []*node
	value types.JSONValue
	// name is a key, a variable, a method, or the flags of like_regex.
	name string
}

const maxDepth = 1000

var token = regexp.MustCompile(`^\s*("(?:[^"\\]|\\.)*"|\d+(?:\.\d+)?(?:[eE][+-]?\d+)?|\$?[\pL_][\pL\pN_]*|\*\*|[=!<>]=|<>|&&|\|\||\S)`)

type parser struct {
	next, rest string
	nodes      int
	// filters and subscripts count those that are open, inside which @ and last may stand.
	filters, subscripts int
	err                 error
}

// Parse reads a path.
func Parse(text string) (*Path, error) {
	p := &parser{rest: text}
	p.advance()
	path := &Path{strict: p.accept("strict", "lax") == "strict"}
	if path.root = p.binary(0); p.next != "" {
		p.unexpected()
	}
	return path, p.err
}

func (p *parser) advance() (passed string) {
	passed, p.next = p.next, ""
	if m := token.FindStringSubmatch(p.rest); m != nil && p.err == nil {
		p.next, p.rest = m[1], p.rest[len(m[0]):]
	}
	return passed
}

func (p *parser) accept(tokens ...string) string {
	if slices.Contains(tokens, p.next) {
		return p.advance()
	}
	return ""
}

func (p *parser) expect(token string) {
	if p.accept(token) == "" {
		p.unexpected()
	}
}

// fail ends the input, so that every loop stops.
func (p *parser) fail(err error) {
	if p.next = ""; p.err == nil {
		p.err = err
	}
}

func (p *parser) unexpected() {
	if p.next == "" {
		p.fail(pgerr.New(pgerr.SyntaxError, "syntax error at end of jsonpath input"))
	}
	p.fail(pgerr.New(pgerr.SyntaxError, `syntax error at or near "%s" of jsonpath input`, p.next))
}

func (p *parser) node(op string, args ...*node) *node {
	if p.nodes++; p.nodes > maxDepth {
		p.fail(pgerr.New(pgerr.StatementTooComplex, "a jsonpath can have at most %d parts", maxDepth))
	}
	return &node{op: op, args: args}
}

var (
	comparisons = []string{"==", "!=", "<>", "<", "<=", ">", ">="}
	precedence  = [][]string{{"||"}, {"&&"}, append([]string{"like_regex", "starts"}, comparisons...), {"+", "-"}, {"*", "/", "%"}}
)

func (p *parser) binary(level int) *node {
	if level == len(precedence) {
		return p.unary()
	}
	left := p.binary(level + 1)
	for op := p.accept(precedence[level]...); op != ""; op = p.accept(precedence[level]...) {
		if op == "starts" {
			p.expect("with")
		}
		if left = p.node(op, left, p.binary(level+1)); op == "like_regex" && p.accept("flag") != "" {
			left.name = p.text()
		}
	}
	return left
}

func (p *parser) unary() *node {
	n := p.node(p.accept("!", "-", "+"))
	if n.op == "" {
		return p.accessors(p.primary())
	}
	n.args = []*node{p.unary()}
	return n
}

// text reads a word or a quoted string.
func (p *parser) text() string {
	if j, err := types.ParseJSON(p.next); err == nil && j.Kind == types.JSONString {
		p.advance()
		return j.Text
	} else if p.next == "" || strings.ContainsAny(p.next[:1], "$@.,()[]{}?*!=<>&|+-/%\"0123456789") {
		p.unexpected()
	}
	return p.advance()
}

func (p *parser) primary() *node {
	switch n := p.node(p.next); {
	case p.accept("(") != "":
		n = p.binary(0)
		if p.expect(")"); p.accept("is") != "" {
			p.expect("unknown")
			return p.node("unknown", n)
		}
		return n
	case p.accept("exists") != "":
		p.expect("(")
		n.args = []*node{p.binary(0)}
		p.expect(")")
		return n
	case p.accept("$") != "":
		if strings.HasPrefix(p.next, `"`) {
			n.op, n.name = "variable", p.text()
		}
		return n
	case p.filters > 0 && p.accept("@") != "", p.subscripts > 0 && p.accept("last") != "":
		return n
	case strings.HasPrefix(p.next, "$"):
		n.op, n.name = "variable", p.advance()[1:]
		return n
	default:
		value, err := types.ParseJSONB(p.next)
		if err != nil {
			p.unexpected()
		}
		p.advance()
		n.op, n.value = "literal", value
		return n
	}
}

func (p *parser) accessors(n *node) *node {
	for {
		switch p.accept(".", "[", "?") {
		case ".":
			if n = p.node("."+p.accept("*", "**"), n); n.op == "." {
				if n.name = p.text(); p.accept("(") != "" {
					if n.op = "method"; methods[n.name] == nil && n.name != "size" && n.name != "type" {
						p.fail(pgerr.Unsupported("the jsonpath method %s()", n.name))
					}
					p.expect(")")
				}
			}
		case "[":
			n = p.subscript(n)
		case "?":
			p.expect("(")
			p.filters++
			n = p.node("?", n, p.binary(0))
			p.filters--
			p.expect(")")
		default:
			return n
		}
	}
}

// subscript gives each range as two more arguments.
func (p *parser) subscript(of *node) *node {
	n := p.node("["+p.accept("*")+"]", of)
	p.subscripts++
	for more := n.op == "[]"; more; more = p.accept(",") != "" {
		from := p.binary(0)
		to := from
		if p.accept("to") != "" {
			to = p.binary(0)
		}
		n.args = append(n.args, from, to)
	}
	p.subscripts--
	p.expect("]")
	return n
}
