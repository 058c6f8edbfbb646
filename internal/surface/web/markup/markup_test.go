package markup

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"modus/internal/markdown/passage"
)

const out = `<a target="_blank" rel="noopener noreferrer" href="`

var examples = [][2]string{
	{"a *b* **c** ~~d~~ `<e>`\r\nf", "<p>a <em>b</em> <strong>c</strong> <del>d</del> <code>&lt;e&gt;</code><br>f</p>"},
	{"\ufeff# a\n<b onclick=x>", "<h3>a</h3><p>&lt;b onclick=x&gt;</p>"},
	{`\*a\* &amp; &lt; \&amp; a&b;`, "<p>*a* &amp; &lt; &amp;amp; a&amp;b;</p>"},
	{"3. a\n4. [x] b", `<ol start="3"><li><p>a</p></li><li><p><span class="task done" role="img" aria-label="Done"></span>b</p></li></ol>`},
	{"a|b\n-|-:\n`c\\|`|d", `<div class="table" tabindex="0"><table><thead><tr><th>a</th><th class="right">b</th></tr></thead><tbody><tr><td><code>c|</code></td><td class="right">d</td></tr></tbody></table></div>`},
	{"(see https://a.test/b_c_d).", "<p>(see " + out + `https://a.test/b_c_d">https://a.test/b_c_d</a>).</p>`},
	{"[a](JavaScript:x) [b](java&#115;cript:x) [c](//a.test) [d](/etc/passwd) [e](../up) [f](data:text/html,x) [g](%2e%2e/up)", "<p>a b c d e f g</p>"},
	{"[a](docs/a%20b.md#c)", `<p><a href="/api/v1/files/docs/a%20b.md" data-view="/ui/preview?path=docs%2Fa+b.md">a</a></p>`},
	{"![a](https://a.test/b.png)", "<p>" + out + `https://a.test/b.png">Image: a</a></p>`},
	{`![a"](./b.png)`, `<p><img loading="lazy" src="/api/v1/files/b.png" alt="a&#34;"></p>`},
	{"[a]: https:x", "<p>[a]: https:x</p>"},
}

func TestMarkdown(t *testing.T) {
	for _, example := range examples {
		if got := Markdown(example[0], Options{}); got != example[1] {
			t.Errorf("%q\n got %s\nwant %s", example[0], got, example[1])
		}
	}
}

func TestWhatIsApprovedHidesNothing(t *testing.T) {
	got := Markdown("<!-- one --> [a](two \"three\") ![four](five.png) &#8203; \u202e\n\n[six]: seven\n\n```go eight\n```", Options{Exact: true})
	var shown strings.Builder
	for token := range tokens(got) {
		if token.Type == html.TextToken {
			shown.WriteString(token.Data)
		}
	}
	for _, want := range []string{"one", "two", "three", "four", "five", "six", "seven", "eight", "&#8203;", "202"} {
		if !strings.Contains(shown.String(), want) {
			t.Errorf("%q is not in %q", want, shown.String())
		}
	}
}

func TestDiffTellsHeadersFromLines(t *testing.T) {
	const unified = "--- a\n+++ a\n@@ -7,2 +7,2 @@\n same\n--- gone\n+++ come\n--- b\n+++ b\n@@ -0,0 +1 @@\n+new\n"
	var got []string
	for token := range tokens(Diff(unified, "")) {
		if token.Type == html.StartTagToken && token.Data == "div" {
			got = append(got, strings.TrimPrefix(token.Attr[0].Val, "line "))
		} else if token.Type == html.TextToken && strings.Trim(token.Data, "0123456789") == "" {
			got = append(got, token.Data)
		}
	}
	if want := "diff meta meta meta same 7 remove 8 add 8 meta meta meta add 1"; strings.Join(got, " ") != want {
		t.Errorf("got %v", got)
	}
}

func tokens(drawn string) func(func(html.Token) bool) {
	return func(yield func(html.Token) bool) {
		for reader := html.NewTokenizer(strings.NewReader(drawn)); reader.Next() != html.ErrorToken; {
			if !yield(reader.Token()) {
				return
			}
		}
	}
}

var allowed = map[string]string{
	"p": "class", "h3": "", "h4": "", "h5": "", "h6": "", "hr": "", "br": "", "blockquote": "", "ul": "", "ol": "start", "li": "",
	"em": "", "strong": "", "del": "", "code": "", "pre": "tabindex", "div": "class tabindex", "span": "class role aria-label aria-hidden",
	"table": "", "thead": "", "tbody": "", "tr": "", "th": "class", "td": "class", "button": "type data-act",
	"a": "href target rel data-view", "img": "src alt loading",
}

func allowedValue(name, value string) bool {
	address, err := url.Parse(value)
	local := err == nil && strings.HasPrefix(value, "/api/v1/files/") && !slices.Contains(strings.Split(address.Path, "/"), "..")
	switch name {
	case "href":
		return local || strings.HasPrefix(value, "http://") || strings.HasPrefix(value, "https://") || strings.HasPrefix(value, "mailto:")
	case "src":
		return local
	case "data-view":
		return strings.HasPrefix(value, "/ui/preview?path=")
	case "data-act":
		return value == "copy-code"
	}
	return true
}

func checkSafe(t rapid.TB, source string) {
	for _, drawn := range []string{Markdown(source, Options{}), Markdown(source, Options{Exact: true, Folder: "a"}), Diff(source, "a.go"), Code(source, source)} {
		var open []string
		for token := range tokens(drawn) {
			names, known := allowed[token.Data]
			switch {
			case token.Type == html.TextToken:
			case token.Type == html.EndTagToken && len(open) > 0 && open[len(open)-1] == token.Data:
				open = open[:len(open)-1]
			case token.Type != html.StartTagToken || !known:
				t.Fatalf("%q gives %v in %s", source, token, drawn)
			case !slices.Contains([]string{"hr", "br", "img"}, token.Data):
				open = append(open, token.Data)
			}
			for _, attribute := range token.Attr {
				if !slices.Contains(strings.Fields(names), attribute.Key) || !allowedValue(attribute.Key, attribute.Val) {
					t.Fatalf("%q gives %v", source, token)
				}
			}
		}
		if len(open) > 0 {
			t.Fatalf("%q leaves %v open", source, open)
		}
	}
}

func TestAnyTextIsSafeAndStreamsAsItEnds(t *testing.T) {
	pieces := strings.Split("a, ,\n,\n\n,\r\n,- ,1. ,> ,# ,```,`,*,**,~~,[,![,],](,),<,>,\",&#x3c;,\\,|,-|-,[x] ,javascript:,http://a.test/,../,b.png,<script>,@@ -1 +1 @@,+,\x00,\t", ",")
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 60).Draw(t, "pieces"), "")
		checkSafe(t, source)
		cut := passage.Settled(source[:rapid.IntRange(0, len(source)).Draw(t, "seen")])
		if apart, whole := Markdown(source[:cut], Options{})+Markdown(source[cut:], Options{}), Markdown(source, Options{}); apart != whole {
			t.Fatalf("%q cut at %d:\n%s\n%s", source, cut, apart, whole)
		}
	})
}

func FuzzMarkdown(f *testing.F) {
	for _, example := range examples {
		f.Add(example[0])
	}
	f.Fuzz(func(t *testing.T, source string) { checkSafe(t, source) })
}

func BenchmarkHostile(b *testing.B) {
	for name, piece := range map[string]string{"brackets": "[a](", "stars": "*a _b ", "addresses": "http://", "entities": "&a", "quotes": "> ", "rows": "a|b\n-|-\n"} {
		source := strings.Repeat(strings.Repeat(piece, maxMarks/2)+"\n\n", 20)
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(source)))
			for b.Loop() {
				Markdown(source, Options{})
			}
		})
	}
}
