package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A command that is spelt out in a message would lack --home and --config, and so act on another config.
func TestMessagesTakeTheirCommandsFromDiag(t *testing.T) {
	speltOut := regexp.MustCompile("(`|: |^\")openclaw " +
		`(call|config|disable|doctor|enable|gc|inspect|install|list|mcp|outdated|publish|pull|rollback|run|search|serve|sign|` +
		`tools|uninstall|update|verify|versions)\b`)
	files := token.NewFileSet()
	visit := func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.KeyValueExpr:
			return !slices.Contains([]string{"Example", "Long", "Short"}, fmt.Sprint(n.Key))
		case *ast.BasicLit:
			if speltOut.MatchString(n.Value) {
				t.Errorf("%s: use diag.Command in %s", files.Position(n.Pos()), n.Value)
			}
		}
		return true
	}
	for _, folder := range []string{"cmd/openclaw", "loader", "registry", "schema"} {
		noError(t, filepath.WalkDir(filepath.Join(checkout, folder), func(path string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
			if err == nil {
				ast.Inspect(file, visit)
			}
			return err
		}))
	}
}
