package web

import (
	"net/url"
	"slices"
	"strings"

	"codeberg.org/readeck/go-readability/v2"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"

	"modus/internal/core/text"
	"modus/internal/late"
)

const maxTitleLength = 200

// markdown returns what a reader of a page came for, under its title.
func markdown(source string, address *url.URL) (string, error) {
	root, err := parseHTML(source)
	if err != nil {
		return "", err
	}
	prune(root)
	title := text.Line(words(find(root, named("title"))), maxTitleLength)
	resolveLinks(root, address)
	content, err := newConverter().ConvertNode(mainContent(root, address))
	if len(content) == 0 || title == "" || strings.HasPrefix(string(content), "# ") {
		return string(content), err
	}
	return "# " + title + "\n\n" + string(content), err
}

// newConverter escapes nothing, since a model reads the result and nothing renders it.
func newConverter() *converter.Converter {
	tables := table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal), table.WithNewlineBehavior(table.NewlineBehaviorPreserve))
	c := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled),
		converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), strikethrough.NewStrikethroughPlugin(), tables))
	brackets := strings.NewReplacer("&lt;", "<", "&gt;", ">") // the base plugin escapes these in any mode
	c.Register.TextTransformer(func(_ converter.Context, s string) string { return brackets.Replace(s) }, converter.PriorityLate)
	return c
}

// mainContent is the page's article. Where that is less than half of the text,
// as in an index or a thread, it is the whole page.
func mainContent(root *html.Node, address *url.URL) *html.Node {
	late.Readability()
	parser := readability.NewParser()
	parser.KeepClasses = true // they name the language of code
	article, err := parser.ParseDocument(root, address)
	if err != nil || article.Node == nil || 2*len(words(article.Node)) < len(words(find(root, named("body")))) {
		return root
	}
	return article.Node
}

// prune removes what is not shown, and what only leads elsewhere.
func prune(n *html.Node) {
	for _, child := range slices.Collect(n.ChildNodes()) {
		if is(child, "script", "style", "noscript", "template", "svg", "select", "nav") ||
			attribute(child, "role") == "navigation" || isHidden(child) {
			n.RemoveChild(child)
		} else {
			prune(child)
		}
	}
}

func isHidden(n *html.Node) bool {
	if is(n, "html", "body") { // a script would show them
		return false
	}
	return strings.Contains(strings.ReplaceAll(attribute(n, "style"), " ", ""), "display:none") ||
		slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "hidden" && a.Val != "until-found" })
}

// resolveLinks makes addresses whole, and drops those that hold data or code.
func resolveLinks(root *html.Node, address *url.URL) {
	if n := find(root, named("base")); n != nil {
		if given, err := address.Parse(attribute(n, "href")); err == nil && len(given.String()) <= maxURLBytes {
			address = given
		}
	}
	for n := range root.Descendants() {
		for i, a := range n.Attr {
			if a.Key != "href" && a.Key != "src" || strings.HasPrefix(a.Val, "#") {
				continue
			}
			n.Attr[i].Val = ""
			if target, err := address.Parse(strings.TrimSpace(a.Val)); err == nil && (isWeb(target) || target.Scheme == "mailto") {
				n.Attr[i].Val = target.String()
			}
		}
		if is(n, "a") && attribute(n, "href") == "" {
			n.Data = "span"
		}
	}
}
