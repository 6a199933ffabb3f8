package app_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoExportedSignatureNamesAnInternalType(t *testing.T) {
	for _, folder := range []string{"app", "cmd", "configs", "consumer", "event", "model", "producer", "service/channel"} {
		assert.Empty(t, internalNamesIn(t, folder), folder)
	}
	assert.Contains(t, internalNamesIn(t, "internal/wiring"), "store.Store", "the search can find one")
}

// internalNamesIn lists what a package's exported declarations name of internal packages.
func internalNamesIn(t *testing.T, folder string) (names []string) {
	files, err := filepath.Glob(filepath.Join("..", folder, "*.go"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, name := range files {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		internal := map[string]bool{}
		for _, spec := range file.Imports {
			internal[path.Base(strings.Trim(spec.Path.Value, `"`))] = strings.Contains(spec.Path.Value, "/internal/")
		}
		ast.FileExports(file)
		ast.Inspect(file, func(node ast.Node) bool {
			if selector, ok := node.(*ast.SelectorExpr); ok {
				if from, ok := selector.X.(*ast.Ident); ok && internal[from.Name] {
					names = append(names, from.Name+"."+selector.Sel.Name)
				}
			}
			_, isBody := node.(*ast.BlockStmt)
			return !isBody
		})
	}
	return names
}
