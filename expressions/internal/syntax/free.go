package syntax

// FreeNames returns the variables that a tree may read, in the order of their
// first use. A name in a filter counts, though it may be an entry of the items.
func FreeNames(node Node) []string {
	w := nameWalker{bound: map[string]int{}}
	w.walk(node)
	return w.free
}

// Calls returns the calls of the named function within a tree, in order.
func Calls(node Node, function string) (calls []*Call) {
	Visit(func(node Node) {
		if call, ok := node.(*Call); ok {
			if callee, byName := call.Function.(*Name); byName && callee.Name == function {
				calls = append(calls, call)
			}
		}
	}, node)
	return calls
}

// Visit calls f for each node of the tree, and then for those within it. The
// name of a function that is called is not a node of its own.
func Visit(f func(Node), tree Node) {
	w := nameWalker{bound: map[string]int{}, observe: f}
	w.walk(tree)
}

// PathOf returns the names of a tree that is a variable or a path from one, or nil.
func PathOf(node Node) []string {
	switch n := node.(type) {
	case *Name:
		return []string{n.Name}
	case *Path:
		if names := PathOf(n.Target); names != nil {
			return append(names, n.Name)
		}
	}
	return nil
}

type nameWalker struct {
	free  []string
	bound map[string]int // how many scopes bind each name; a free one stays for good
	stack []string

	observe func(Node) // may be nil
}

func (w *nameWalker) bind(name string) {
	w.bound[name]++
	w.stack = append(w.stack, name)
}

func (w *nameWalker) unbindTo(height int) {
	for _, name := range w.stack[height:] {
		w.bound[name]--
	}
	w.stack = w.stack[:height]
}

func (w *nameWalker) walk(nodes ...Node) {
	for _, node := range nodes {
		if w.observe != nil {
			w.observe(node)
		}
		height := len(w.stack)
		w.visit(node)
		w.unbindTo(height)
	}
}

func (w *nameWalker) visit(node Node) {
	switch n := node.(type) {
	case *Name:
		if w.bound[n.Name] == 0 {
			w.bound[n.Name]++
			w.free = append(w.free, n.Name)
		}
	case *Path:
		w.walk(n.Target)
	case *Filter:
		w.walk(n.Target)
		if n.IsPredicate() { // a position is computed outside the filter
			w.bind(Item)
		}
		w.walk(n.Condition)
	case *Call:
		if _, byName := n.Function.(*Name); !byName {
			w.walk(n.Function)
		}
		w.walk(n.Arguments...)
	case *Negation:
		w.walk(n.Operand)
	case *Arithmetic:
		w.walk(n.Operands...)
	case *Comparison:
		w.walk(n.Left, n.Right)
	case *Logic:
		w.walk(n.Operands...)
	case *In:
		w.walk(n.Value)
		w.bind(Input)
		for _, test := range n.Tests.Items {
			w.walk(test.Node)
		}
	case *InstanceOf:
		w.walk(n.Value)
	case *If:
		w.walk(n.Condition, n.Then, n.Else)
	case *List:
		w.walk(n.Items...)
	case *Range:
		w.walk(n.Start, n.End)
	case *Loop:
		for _, iterator := range n.Iterators {
			w.walk(iterator.Source, iterator.End)
			w.bind(iterator.Name)
		}
		if n.Keyword == "for" {
			w.bind(Partial)
		}
		w.walk(n.Body)
	case *Context:
		for i, key := range n.Keys {
			w.walk(n.Values[i])
			w.bind(key)
		}
	case *Function:
		for _, parameter := range n.Parameters {
			w.bind(parameter.Name)
		}
		w.walk(n.Body)
	}
}
