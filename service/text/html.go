package text

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// elementStyles holds the elements that give a style to what they enclose.
var elementStyles = map[string]style{
	"blockquote": quoted,
	"code":       code, "pre": code, "kbd": code, "samp": code, "tt": code,
	"details": hidden, "spoiler": hidden, "script": hidden | nonText, "style": hidden | nonText,
	markdownLink: linked, markdownImage: hidden | nonText,
}

var (
	// blockElements start a new line. The text on both sides of any other element runs together.
	blockElements = strings.Fields(`address article aside blockquote br caption center dd details div dl dt
		figcaption figure footer h1 h2 h3 h4 h5 h6 header hr li main nav ol p pre section summary table td th tr ul`)
	// inlineElements are the other elements that editors write.
	inlineElements = strings.Fields(`a abbr audio b bdi bdo big body cite col colgroup del dfn em font head html i
		iframe img input ins label mark meta picture q rp rt ruby s small source span strike strong sub sup svg path
		tbody tfoot thead time u var video wbr`)
	// textAttributes hold an address, or words that a reader can be shown.
	textAttributes = strings.Fields("action alt cite data href poster src srcset title value")
)

// htmlReader reads HTML, and the BBCode in its text, into a comment's spans. It uses a tokenizer,
// which is linear. A parser that builds a tree takes quadratic time on misnested tags.
type htmlReader struct {
	comment *Comment
	closed  closingTags
	// open holds the open tags that give a style, outermost first.
	open []openTag
	// style is the styles of all open tags together.
	style style
}

type openTag struct {
	// name is an element's name, or "[" and a BBCode tag's name.
	name  string
	style style
}

func (c *Comment) readHTML(page string, closed closingTags) {
	r := htmlReader{comment: c, closed: closed}
	tokenizer := html.NewTokenizer(strings.NewReader(page))
	for {
		switch tokenizer.Next() {
		case html.TextToken:
			r.readText(tokenizer.Raw())
		case html.StartTagToken, html.SelfClosingTagToken, html.EndTagToken:
			// Otherwise a <script> or <title> that is only talked about would swallow the rest.
			tokenizer.NextIsNotRawText()
			raw := string(tokenizer.Raw())
			r.readTag(tokenizer.Token(), raw)
		case html.CommentToken, html.DoctypeToken:
			r.addAttribute(string(tokenizer.Text()))
		case html.ErrorToken:
			// This is the end of the page. What is left is a tag that was never finished.
			r.addAttribute(string(tokenizer.Raw()))
			return
		}
	}
}

func (r *htmlReader) readTag(tag html.Token, raw string) {
	if !r.isMarkup(tag) {
		r.addText(html.UnescapeString(raw), optional)
		return
	}
	for _, attribute := range tag.Attr {
		if attribute.Val == "" {
			r.addAttribute(attribute.Key)
		} else if slices.Contains(textAttributes, attribute.Key) {
			r.addAttribute(attribute.Val)
		}
	}

	style := styleOf(tag)
	switch {
	case tag.Type == html.EndTagToken:
		r.closeTag(tag.Data)
	case tag.Type == html.SelfClosingTagToken, tag.DataAtom == atom.Img:
		// It encloses nothing.
	case style != 0 || r.lastOpen(tag.Data) >= 0:
		// A plain <span> inside <span class="spoiler"> is recorded so that its end tag closes only itself.
		r.openTag(tag.Data, style)
	}

	if slices.Contains(blockElements, tag.Data) {
		r.addText("\n", 0)
	} else if tag.DataAtom == atom.Img {
		r.addText("\n", optional)
	}
}

// isMarkup tells a tag from text that only looks like one, such as the <String> of List<String>.
func (r *htmlReader) isMarkup(tag html.Token) bool {
	name := tag.Data
	if r.closed["<"+name] || strings.ContainsAny(name, "-:") {
		return true
	}
	if name == "script" || name == "style" {
		return false
	}
	return elementStyles[name] != 0 || slices.Contains(blockElements, name) || slices.Contains(inlineElements, name)
}

// styleOf also looks at the class, which is how editors mark spoilers and some quotes.
func styleOf(tag html.Token) style {
	style := elementStyles[tag.Data]
	for _, attribute := range tag.Attr {
		if attribute.Key != "class" {
			continue
		}
		class := strings.ToLower(attribute.Val)
		if strings.Contains(class, "spoiler") {
			style |= hidden
		}
		if slices.Contains(strings.Fields(class), "quote") {
			style |= quoted
		}
	}
	return style
}

// readText reads the text between two HTML tags, with its entities not yet decoded.
func (r *htmlReader) readText(raw []byte) {
	start := 0
	for i := 0; i < len(raw); i++ {
		if raw[i] != '[' {
			continue
		}
		tag, ok := bbcodeTagAt(raw, i, r.closed)
		if !ok || !r.accepts(tag) {
			continue
		}
		r.addText(html.UnescapeString(string(raw[start:i])), 0)
		r.readBBCodeTag(tag)
		start = i + tag.length
		i = start - 1
	}
	r.addText(html.UnescapeString(string(raw[start:])), 0)
}

// accepts reports whether the tag has a meaning here. In code, it can only close what is open.
func (r *htmlReader) accepts(tag bbcodeTag) bool {
	if r.style&code == 0 {
		return true
	}
	if r.lastOpen("[code") >= 0 && r.closed["[code"] {
		return tag.isClosing && tag.name == "code"
	}
	return tag.isClosing && r.lastOpen("["+tag.name) >= 0
}

func (r *htmlReader) readBBCodeTag(tag bbcodeTag) {
	r.addAttribute(html.UnescapeString(tag.attributes))
	style := bbcodeStyles[tag.name]
	if tag.isClosing {
		r.closeTag("[" + tag.name)
	} else if style != 0 {
		r.openTag("["+tag.name, style)
	}
	if style&quoted != 0 || tag.name == "code" {
		r.addText("\n", optional)
	}
}

func (r *htmlReader) openTag(name string, style style) {
	r.open = append(r.open, openTag{name, style})
	r.style |= style
	if style&hidden != 0 {
		r.addText("\n", optional)
	}
}

// closeTag also closes the tags that were left open inside the named one. Hidden text is the
// exception, so that misnested tags cannot give a spoiler away.
func (r *htmlReader) closeTag(name string) {
	last := r.lastOpen(name)
	if last < 0 {
		return
	}
	if r.open[last].style&hidden != 0 {
		r.addText("\n", optional)
		r.open = r.open[:last]
	} else {
		stillOpen := slices.DeleteFunc(r.open[last+1:], func(tag openTag) bool { return tag.style&hidden == 0 })
		r.open = append(r.open[:last], stillOpen...)
	}
	r.style = 0
	for _, tag := range r.open {
		r.style |= tag.style
	}
}

// lastOpen returns the index in r.open of the innermost tag of that name, or -1.
func (r *htmlReader) lastOpen(name string) int {
	for i, tag := range slices.Backward(r.open) {
		if tag.name == name {
			return i
		}
	}
	return -1
}

func (r *htmlReader) addText(text string, extra style) {
	if text != "" {
		r.comment.spans = append(r.comment.spans, span{text, r.style | extra})
	}
}

func (r *htmlReader) addAttribute(value string) {
	if value != "" {
		r.comment.attributes = append(r.comment.attributes, value)
	}
}
