package types

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

const maxPathNodes = 1000

type pathParser struct {
	next  pathToken
	rest  string
	nodes int
	// filters and subscripts count those that are open, inside which @ and last may stand.
	filters, subscripts int
	err                 error
}

// ParsePath reads a jsonpath.
func ParsePath(text string) (*Path, error) {
	p := &pathParser{rest: text}
	p.advance()
	if p.next.kind == pathEnd && p.err == nil {
		return nil, errSyntax(JSONPath, text)
	}
	path := &Path{Strict: p.accept("strict", "lax") == "strict"}
	path.Root = p.binary(orPriority)
	if p.next.kind != pathEnd {
		p.unexpected()
	}
	return path, p.err
}

func (p *pathParser) advance() pathToken {
	passed := p.next
	if p.err == nil {
		p.next, p.rest, p.err = cutPathToken(p.rest)
	}
	if p.err != nil {
		p.next = pathToken{} // With the input ended, every loop stops.
	}
	return passed
}

// accept takes the next token if it is one of some symbols or key words, and returns that one.
func (p *pathParser) accept(texts ...string) string {
	for _, text := range texts {
		if (p.next.kind == pathSymbol || p.next.kind == pathWord) && strings.EqualFold(p.next.text, text) {
			p.advance()
			return text
		}
	}
	return ""
}

func (p *pathParser) expect(text string) {
	if p.accept(text) == "" {
		p.unexpected()
	}
}

// take returns the text of the next token, which must be of one of the kinds.
func (p *pathParser) take(kinds ...pathTokenKind) string {
	if !slices.Contains(kinds, p.next.kind) {
		p.unexpected()
	}
	return p.advance().text
}

func (p *pathParser) fail(err error) {
	p.next, p.err = pathToken{}, cmp.Or(p.err, err)
}

func (p *pathParser) unexpected() { p.fail(errPathSyntax(p.next.text)) }

func (p *pathParser) node(op string, args ...*PathNode) *PathNode {
	p.nodes++
	if p.nodes > maxPathNodes {
		p.fail(pgerr.New(pgerr.StatementTooComplex, "a jsonpath can have at most %d parts", maxPathNodes))
	}
	return &PathNode{Op: op, Args: args}
}

// isCondition reports whether n is a test as the grammar sees it: one with an accessor after it is a value.
func isCondition(n *PathNode) bool { return n.IsTest() && n.Next == nil }

func (p *pathParser) condition(n *PathNode) *PathNode {
	if !isCondition(n) {
		p.unexpected()
	}
	return n
}

func (p *pathParser) value(n *PathNode) *PathNode {
	if isCondition(n) {
		p.unexpected()
	}
	return n
}

func (p *pathParser) binary(priority int) *PathNode {
	if priority == signPriority {
		return p.unary()
	}
	operand := p.value
	if priority < comparisonPriority {
		operand = p.condition
	}
	left := p.binary(priority + 1)
	for {
		own, isOperator := pathPriorities[p.next.text]
		switch {
		case isOperator && own == priority && p.next.kind == pathSymbol:
			op := p.advance().text
			left = p.node(op, operand(left), operand(p.binary(priority+1)))
		case priority == comparisonPriority && p.accept("starts") != "":
			p.expect("with")
			left = p.node(PathStartsWith, operand(left), p.leaf(pathString, pathVariable))
		case priority == comparisonPriority && p.accept(PathLikeRegex) != "":
			left = p.node(PathLikeRegex, operand(left), p.leaf(pathString))
			left.Name = p.regexFlags()
		default:
			return left
		}
	}
}

// regexFlags returns each flag once, in PostgreSQL's order.
func (p *pathParser) regexFlags() (flags string) {
	const known = "ismxq"
	if p.accept("flag") == "" {
		return ""
	}
	written := p.take(pathString)
	for _, flag := range known {
		if strings.ContainsRune(written, flag) {
			flags += string(flag)
		}
	}
	if unknown := strings.TrimLeft(written, known); unknown != "" {
		p.fail(pgerr.New(pgerr.SyntaxError, "invalid input syntax for type jsonpath").
			WithDetail(`Unrecognized flag character "%c" in LIKE_REGEX predicate.`, []rune(unknown)[0]))
	}
	if strings.HasSuffix(flags, "x") {
		p.fail(pgerr.New(pgerr.FeatureNotSupported, `XQuery "x" flag (expanded regular expressions) is not implemented`))
	}
	return flags
}

func (p *pathParser) unary() *PathNode {
	op := p.accept("!", "-", "+")
	if op == "" {
		return p.accessors(p.primary())
	}
	n := p.node(op)
	operand := p.unary()
	switch {
	case op == "!":
		n.Args = []*PathNode{p.condition(operand)}
	case operand.Op != PathLiteral || operand.Value.Kind != JSONNumber || operand.Next != nil:
		n.Args = []*PathNode{p.value(operand)}
	case op == "-":
		operand.Value.Text = operand.Value.Number().Neg().String()
		return operand
	default:
		return operand
	}
	return n
}

func (p *pathParser) primary() *PathNode {
	n := p.node(p.accept("(", "exists", "$", "@", "last"))
	switch {
	case n.Op == "":
		return p.leaf(pathWord, pathString, pathVariable, pathInteger, pathNumber)
	case n.Op == "(":
		n = p.binary(orPriority)
		p.expect(")")
		if p.accept("is") != "" {
			p.expect("unknown")
			return p.node(PathIsUnknown, p.condition(n))
		}
	case n.Op == "exists":
		p.expect("(")
		n.Args = []*PathNode{p.value(p.binary(orPriority))}
		p.expect(")")
	case n.Op == "@" && p.filters == 0:
		p.fail(pgerr.New(pgerr.SyntaxError, "@ is not allowed in root expressions"))
	case n.Op == "last" && p.subscripts == 0:
		p.fail(pgerr.New(pgerr.SyntaxError, "LAST is allowed only in array subscripts"))
	}
	return n
}

// leaf reads a literal or a variable.
func (p *pathParser) leaf(kinds ...pathTokenKind) *PathNode {
	kind := p.next.kind
	n := &PathNode{Op: PathLiteral}
	switch text := p.take(kinds...); {
	case p.err != nil:
	case kind == pathVariable:
		n.Op = PathVariable
		n.Name = text
	case kind == pathString:
		n.Value = JSONValue{Kind: JSONString, Text: text}
	case kind != pathWord:
		number, err := ParseDecimal(strings.ReplaceAll(text, "_", ""))
		if err != nil {
			p.fail(err)
		}
		n.Value = JSONValue{Kind: JSONNumber, Text: number.String()}
	case text == "true" || text == "false":
		n.Value = JSONValue{Kind: JSONBoolean, Text: text}
	case text != "null":
		p.fail(errPathSyntax(text))
	}
	return n
}

// accessors adds those that follow to the end of a chain.
func (p *pathParser) accessors(head *PathNode) *PathNode {
	for last := head; ; last = last.Next {
		if last.Next != nil {
			continue
		}
		switch p.accept(".", "[", "?") {
		case ".":
			last.Next = p.member()
		case "[":
			last.Next = p.subscript()
		case "?":
			p.expect("(")
			p.filters++
			last.Next = p.node(PathFilter, p.condition(p.binary(orPriority)))
			p.filters--
			p.expect(")")
		default:
			return head
		}
	}
}

// pathMethods gives the most arguments that each method takes.
var pathMethods = map[string]int{
	"abs": 0, "size": 0, "type": 0, "floor": 0, "double": 0, "ceiling": 0, "keyvalue": 0, "bigint": 0, "boolean": 0, "date": 0,
	"integer": 0, "number": 0, "string": 0, "decimal": 2, "datetime": 1, "time": 1, "time_tz": 1, "timestamp": 1, "timestamp_tz": 1,
}

// member reads what follows a dot.
func (p *pathParser) member() *PathNode {
	switch p.accept("*", "**") {
	case "*":
		return p.node(".*")
	case "**":
		return p.descendants()
	}
	n := p.node(PathKey)
	isWord := p.next.kind == pathWord
	n.Name = p.take(pathWord, pathString)
	most, isMethod := pathMethods[strings.ToLower(n.Name)]
	if !isWord || !isMethod || p.accept("(") == "" {
		return n
	}
	n.Op = PathMethod
	n.Name = strings.ToLower(n.Name)
	for len(n.Args) < most && p.next.text != ")" {
		if len(n.Args) > 0 {
			p.expect(",")
		}
		n.Args = append(n.Args, p.methodArgument(n.Name))
	}
	p.expect(")")
	return n
}

func (p *pathParser) methodArgument(method string) *PathNode {
	if method == "datetime" {
		return p.leaf(pathString)
	}
	negative := method == "decimal" && p.accept("+", "-") == "-"
	n := p.leaf(pathInteger)
	if negative {
		n.Value.Text = n.Value.Number().Neg().String()
	}
	return n
}

func (p *pathParser) descendants() *PathNode {
	n := p.node(PathDescendants)
	n.Levels = [2]int{0, LastLevel}
	if p.accept("{") == "" {
		return n
	}
	n.Levels[0] = p.level()
	n.Levels[1] = n.Levels[0]
	if p.accept("to") != "" {
		n.Levels[1] = p.level()
	}
	p.expect("}")
	return n
}

func (p *pathParser) level() int {
	if p.accept("last") != "" {
		return LastLevel
	}
	level, err := ParseInt(Int4, p.take(pathInteger))
	if err != nil {
		p.fail(err)
	}
	return int(level)
}

func (p *pathParser) subscript() *PathNode {
	if p.accept("*") != "" {
		p.expect("]")
		return p.node("[*]")
	}
	n := p.node(PathSubscripts)
	p.subscripts++
	for more := true; more; more = p.accept(",") != "" {
		n.Args = append(n.Args, p.value(p.binary(orPriority)), nil)
		if p.accept("to") != "" {
			n.Args[len(n.Args)-1] = p.value(p.binary(orPriority))
		}
	}
	p.subscripts--
	p.expect("]")
	return n
}
