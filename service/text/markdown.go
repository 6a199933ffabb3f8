package text

import (
	"bufio"
	"bytes"
	"strings"

	"github.com/yuin/goldmark/ast"
	goldmarkhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
	"golang.org/x/net/html"
)

// The elements that stand for Markdown's own markup, where HTML's would be read differently.
const (
	markdownLink  = "markdown-link"
	markdownImage = "markdown-image"
)

// renderMarkdown returns content as HTML that has just the elements that readHTML cares about.
//
// It does not use goldmark's renderer. That would repeat a long address for each reference to it, and
// would write a "[" that Markdown escaped like one that starts a BBCode tag.
func (c *Comment) renderMarkdown(content string, closed closingTags) string {
	state := newParseState(content, closed)
	document := state.parse()
	c.tooDeep = state.tooDeep
	c.tooComplex = state.tooComplex

	r := renderer{comment: c, source: state.source}
	r.scratchWriter = bufio.NewWriterSize(&r.scratch, 256)
	r.render(document)
	return r.page.String()
}

type renderer struct {
	comment *Comment
	source  []byte
	page    strings.Builder
	// scratch is where escape works. It is reused because a comment can have thousands of nodes.
	scratch       bytes.Buffer
	scratchWriter *bufio.Writer
}

func (r *renderer) render(node ast.Node) {
	switch node := node.(type) {
	case *ast.Text:
		r.page.WriteString(r.escape(node.Value(r.source), node.IsRaw()))
		if node.SoftLineBreak() || node.HardLineBreak() {
			r.page.WriteByte('\n')
		}
	case *ast.RawHTML:
		r.page.Write(node.Segments.Value(r.source))
	case *ast.HTMLBlock:
		r.page.Write(node.Lines().Value(r.source))
		if node.HasClosure() {
			r.page.Write(node.ClosureLine.Value(r.source))
		}
	case *ast.CodeSpan:
		r.renderChildrenIn("code", node)
	case *ast.CodeBlock:
		r.renderLiteralIn("pre", node.Lines().Value(r.source))
	case *ast.FencedCodeBlock:
		if node.Info != nil {
			r.addAttributes(node.Info.Value(r.source))
		}
		r.renderLiteralIn("pre", node.Lines().Value(r.source))
	case *ast.Blockquote:
		r.renderQuote(node)
	case *ast.AutoLink:
		r.renderLiteralIn(markdownLink, node.Label(r.source))
	case *ast.Link:
		if node.Reference == nil {
			r.addAttributes(node.Destination, node.Title)
		}
		r.renderChildrenIn(markdownLink, node)
	case *ast.Image:
		if node.Reference == nil {
			r.addAttributes(node.Destination, node.Title)
		}
		r.renderChildrenIn(markdownImage, node)
	case *ast.LinkReferenceDefinition:
		r.addAttributes(node.Label, node.Destination, node.Title)
	default:
		r.renderChildren(node)
	}
	if node.Type() == ast.TypeBlock {
		r.page.WriteByte('\n')
	}
}

func (r *renderer) renderQuote(quote *ast.Blockquote) {
	switch {
	case r.hasSpoilerLine(quote):
		// Several forums write a spoiler this way, and Markdown takes it for a quote.
		r.renderChildrenIn("details", quote)
	case quote.Parent().Kind() == ast.KindBlockquote:
		// A second element would change nothing, and would cost 25 bytes for one ">".
		r.renderChildren(quote)
	default:
		r.renderChildrenIn("blockquote", quote)
	}
}

// hasSpoilerLine reports whether a quote, or a line of its paragraphs, starts with ">!".
func (r *renderer) hasSpoilerLine(quote *ast.Blockquote) bool {
	marksAt := func(offset int) bool {
		return bytes.HasPrefix(r.source[min(max(offset, 0), len(r.source)):], []byte(">!"))
	}
	for child := quote.FirstChild(); child != nil; child = child.NextSibling() {
		for i := range child.Lines().Len() {
			if marksAt(child.Lines().At(i).Start - 1) {
				return true
			}
		}
	}
	return marksAt(quote.Pos())
}

func (r *renderer) renderChildren(node ast.Node) {
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		r.render(child)
	}
}

func (r *renderer) renderChildrenIn(element string, node ast.Node) {
	r.page.WriteString("<" + element + ">")
	r.renderChildren(node)
	r.page.WriteString("</" + element + ">")
}

func (r *renderer) renderLiteralIn(element string, literal []byte) {
	r.page.WriteString("<" + element + ">" + r.escape(literal, true) + "</" + element + ">")
}

func (r *renderer) addAttributes(values ...[]byte) {
	for _, value := range values {
		if !util.IsBlank(value) {
			r.comment.attributes = append(r.comment.attributes, html.UnescapeString(r.escape(value, false)))
		}
	}
}

// escape turns Markdown text into HTML text in which nothing can be taken for a tag. In literal text,
// such as code, backslashes and entities have no meaning.
func (r *renderer) escape(text []byte, literal bool) string {
	r.scratch.Reset()
	if literal {
		goldmarkhtml.DefaultWriter.RawWrite(r.scratchWriter, text)
	} else {
		goldmarkhtml.DefaultWriter.Write(r.scratchWriter, text)
	}
	_ = r.scratchWriter.Flush() // A bytes.Buffer takes every write.
	return strings.ReplaceAll(r.scratch.String(), "[", "&#91;")
}
