package form

import (
	"cmp"
	"html/template"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/expressions"
)

// content is what a part without a value shows.
type content struct {
	HTML template.HTML
	CSS  string
	// Source is an address that the page loads, and Link one that it only points to.
	Source         template.URL
	Link, LinkText string
	Alt, Sandbox   string
	Height         int
	IsReset        bool
	Table          tableView
	Documents      []documentView
}

type documentView struct {
	Document
	Address string
}

func (s *Sheet) content(p *part) (c content) {
	switch p.Type {
	case textView, htmlView:
		c.HTML, c.CSS = s.markup(p)
	case imageView:
		c = s.outside("image", s.line(&p.Alt, p.scope), s.line(&p.Source, p.scope))
	case frame:
		if address := s.line(&p.URL, p.scope); !strings.HasPrefix(address, "data:") {
			c = s.outside("page", "", address)
		}
		c.Height, c.Sandbox = cmp.Or(p.Height, 300), p.sandbox()
	case table:
		c.Table = s.table(p)
	case preview:
		c.Height = cmp.Or(p.MaxHeight, 480)
		for _, reference := range references(s.resolve(p.DataSource, s.in(p.scope))) {
			d := documentOf(reference)
			c.Documents = append(c.Documents, documentView{d, s.addressOf(d)})
		}
	case spacer:
		c.Height = cmp.Or(p.Height, 60)
	case button:
		c.IsReset = p.Action == "reset"
	}
	return c
}

// outside loads what is allowed, and links to the rest.
func (s *Sheet) outside(what, name, address string) content {
	c := content{Alt: name}
	if lower := strings.ToLower(address); s.mayLoad(address) {
		c.Source = template.URL(address)
	} else if strings.HasPrefix(lower, "https://") || strings.HasPrefix(lower, "http://") {
		c.Link, c.LinkText = address, linkText(what, name, address)
	}
	return c
}

func (c *component) sandbox() string {
	if c.Security == nil {
		return "allow-scripts"
	}
	var allowed []string
	for token, isAllowed := range map[string]bool{
		"allow-scripts": c.Security.Scripts, "allow-forms": c.Security.Forms, "allow-same-origin": c.Security.Origin, "allow-popups": c.Security.Popups,
	} {
		if isAllowed {
			allowed = append(allowed, token)
		}
	}
	slices.Sort(allowed)
	return strings.Join(allowed, " ")
}

// maxTableRows bounds the rows that are drawn. The table says how many more there are.
const maxTableRows = 1000

type tableView struct {
	Columns []columnView
	Rows    [][]string
	// Sort is the key of the column to sort by, after "+" or "-".
	Sort              string
	InSight, Unlisted int
}

type columnView struct {
	Label, key string
	// Order is the value of aria-sort, and Next the Sort that a click gives.
	Order, Next string
}

func (s *Sheet) table(p *part) tableView {
	t := tableView{Sort: s.Posted.Get(sortPrefix + p.elementID()), InSight: p.RowCount}
	if sort, found := strings.CutPrefix(s.Posted.Get(editField), "sort "+p.elementID()+" "); found {
		t.Sort = sort
	}
	columns, isList := s.resolve(p.ColumnsExpression, s.in(p.scope)).([]value)
	if !isList {
		columns, _ = p.Columns.constant.([]value)
	}
	items, _ := s.resolve(p.DataSource, s.in(p.scope)).([]value)
	items = slices.DeleteFunc(slices.Clone(items), func(item value) bool { return item == nil })
	for _, column := range columns {
		c := columnView{Label: member[string](column, "label"), key: member[string](column, "key")}
		byColumn := func(a, b value) int { return compareCells(member[value](a, c.key), member[value](b, c.key)) }
		switch c.Next = "+" + c.key; t.Sort {
		case "+" + c.key:
			c.Order, c.Next = "ascending", "-"+c.key
			slices.SortStableFunc(items, byColumn)
		case "-" + c.key:
			c.Order, c.Next = "descending", ""
			slices.SortStableFunc(items, func(a, b value) int { return byColumn(b, a) })
		}
		t.Columns = append(t.Columns, c)
	}
	t.Unlisted = max(0, len(items)-maxTableRows)
	for _, item := range items[:len(items)-t.Unlisted] {
		var cells []string
		for i := 0; i < len(t.Columns) && s.goesOn(); i++ {
			cells = append(cells, s.counted(display(member[value](item, t.Columns[i].key))))
		}
		t.Rows = append(t.Rows, cells)
	}
	return t
}

func compareCells(a, b value) int {
	m, isNumber := a.(expressions.Number)
	if n, isAlsoNumber := b.(expressions.Number); isNumber && isAlsoNumber {
		return m.Cmp(n)
	}
	return strings.Compare(display(a), display(b))
}
