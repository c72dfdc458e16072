package form

import (
	"fmt"
	"html/template"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/microcosm-cc/bluemonday"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markdownhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Markdown may hold HTML, which the cleaner sees to.
var markdown = sync.OnceValue(func() goldmark.Markdown {
	return goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(markdownhtml.WithHardWraps(), markdownhtml.WithUnsafe()))
})

// cleaner allows no ids, names or controls, with which a view could pose as a part of the console.
var cleaner = sync.OnceValue(func() *bluemonday.Policy {
	p := bluemonday.NewPolicy()
	p.AllowElements(strings.Fields(`a abbr article aside b blockquote br caption cite code dd del details div dl dt em figcaption figure
		footer h1 h2 h3 h4 h5 h6 header hr i ins kbd li mark ol p pre q s section small span strong sub summary sup
		table tbody td tfoot th thead tr u ul`)...)
	p.AllowAttrs("class", "title", "lang", "dir", "data-style").Globally()
	p.AllowAttrs("colspan", "rowspan", "align").OnElements("td", "th")
	p.AllowAttrs("start").OnElements("ol")
	p.AllowAttrs("href").OnElements("a")
	p.AllowAttrs("src", "alt", "width", "height").OnElements("img")
	p.AllowURLSchemes("http", "https", "mailto", "tel")
	p.AllowURLSchemeWithCustomPolicy("data", func(u *url.URL) bool { return strings.HasPrefix(u.Opaque, "image/") })
	p.RequireNoReferrerOnLinks(true)
	p.AddTargetBlankToFullyQualifiedLinks(true)
	return p
})

// markup draws a text or an HTML view. While the author's text is parsed, a word
// stands in for each value. The values then go into the tree as text, so none is ever parsed.
type markup struct {
	*Sheet
	values []string
	css    strings.Builder
}

var standIn = regexp.MustCompile(`belayvalue([0-9]+)x`)

// markup gives a view's HTML and its style sheet. The page's script applies that, and the
// data-style attributes, because the content security policy allows no styles in the page.
func (s *Sheet) markup(p *part) (template.HTML, string) {
	m, source := markup{Sheet: s}, &p.Content
	if p.Type == textView {
		source = &p.Text
	}
	text := s.expand(source, p.scope, func(text string) string {
		if text == "" {
			return ""
		}
		m.values = append(m.values, text)
		return fmt.Sprintf("belayvalue%dx", len(m.values)-1)
	})
	var out strings.Builder
	if p.Type == textView {
		_ = markdown().Convert([]byte(text), &out) // only the writer could fail
		text = out.String()
		out.Reset()
	}
	root := &html.Node{Type: html.ElementNode, DataAtom: atom.Div, Data: "div"}
	nodes, err := html.ParseFragment(strings.NewReader(text), root)
	if err != nil {
		s.fault("the view %q cannot be read: %v", p.ID, err)
	}
	for _, node := range nodes {
		root.AppendChild(node)
	}
	for _, node := range slices.Collect(root.Descendants()) {
		m.complete(node)
	}
	if err := html.Render(&out, root); err != nil {
		s.fault("the view %q cannot be drawn: %v", p.ID, err)
		return "", ""
	}
	return template.HTML(cleaner().Sanitize(out.String())), m.css.String()
}

// rawText are the elements whose content is written without escaping. None of them is shown.
var rawText = []string{"iframe", "noembed", "noframes", "noscript", "plaintext", "script", "style", "xmp"}

func (m *markup) complete(node *html.Node) {
	switch {
	case node.Type == html.TextNode && slices.Contains(rawText, node.Parent.Data):
		if node.Parent.Data == "style" {
			m.css.WriteString(m.fill(node.Data, asStyle))
		}
		node.Data = ""
	case node.Type == html.TextNode && standIn.MatchString(node.Data):
		lines := strings.Split(m.fill(node.Data, markLineBreaks), lineBreak)
		for _, line := range lines[:len(lines)-1] {
			node.Parent.InsertBefore(&html.Node{Type: html.TextNode, Data: line}, node)
			node.Parent.InsertBefore(&html.Node{Type: html.ElementNode, Data: "br"}, node)
		}
		node.Data = lines[len(lines)-1]
	case node.Type == html.ElementNode:
		for i, a := range node.Attr {
			if a.Key == "style" || a.Key == "data-style" {
				node.Attr[i] = html.Attribute{Key: "data-style", Val: m.fill(a.Val, asStyle)}
			} else {
				node.Attr[i].Val = m.fill(a.Val, strings.TrimSpace)
			}
		}
		m.replaceUnshown(node)
	}
}

// replaceUnshown turns an image that may not be loaded into a link to it, and the box of a task list into a sign.
func (m *markup) replaceUnshown(node *html.Node) {
	attributes := map[string]string{}
	for _, a := range slices.Backward(node.Attr) {
		attributes[a.Key] = a.Val
	}
	become := func(tag, text string, with ...html.Attribute) {
		node.Data, node.Attr = tag, with
		node.AppendChild(&html.Node{Type: html.TextNode, Data: text})
	}
	if source := attributes["src"]; node.Data == "img" && !m.mayLoad(source) {
		become("a", linkText("image", attributes["alt"], source), html.Attribute{Key: "href", Val: source})
	} else if _, isTicked := attributes["checked"]; node.Data == "input" && attributes["type"] == "checkbox" {
		become("span", map[bool]string{false: "☐", true: "☑"}[isTicked])
	}
}

func (m *markup) fill(text string, prepare func(string) string) string {
	return standIn.ReplaceAllStringFunc(text, func(word string) string {
		if i, err := strconv.Atoi(standIn.FindStringSubmatch(word)[1]); err == nil && i < len(m.values) {
			return prepare(m.values[i])
		}
		return word
	})
}

// lineBreak is Unicode's line separator, which tells a value's line breaks from those in the author's HTML.
const lineBreak = "\u2028"

func markLineBreaks(text string) string {
	return strings.ReplaceAll(asBrowsersSend.Replace(text), "\n", lineBreak)
}

var styleValue = regexp.MustCompile(`^[\w#%., -]*$`)

// asStyle lets through a value such as a colour or a width, and nothing that could begin a rule.
func asStyle(text string) string {
	if !styleValue.MatchString(text) {
		return ""
	}
	return text
}

// mayLoad reports whether the page may fetch an address without the person's click.
func (s *Sheet) mayLoad(address string) bool {
	u, err := url.Parse(address)
	return strings.HasPrefix(address, "data:image/") || err == nil && slices.Contains(s.Sites, u.Scheme+"://"+strings.ToLower(u.Host))
}

// linkText names something at another site.
func linkText(what, name, address string) string {
	if u, err := url.Parse(address); err == nil && u.Host != "" {
		what += " at " + u.Host
	}
	if name == "" {
		return "Open the " + what
	}
	return name + " (" + what + ")"
}
