package registry

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
)

func readHeaders(t *testing.T, headers ...tar.Header) error {
	t.Helper()
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, header := range headers {
		if err := archive.WriteHeader(&header); err != nil {
			t.Fatal(err)
		}
	}
	return ReadTree(&packed, int64(packed.Len()), func(TreeFile, io.Reader) error { return nil })
}

func TestReadTreeRefusesWhatLeavesTheTree(t *testing.T) {
	file := func(name string) tar.Header { return tar.Header{Name: name, Typeflag: tar.TypeReg} }
	link := func(name, target string) tar.Header {
		return tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: target}
	}
	for _, c := range []struct {
		want    string
		headers []tar.Header
	}{
		{"<nil>", []tar.Header{file("a/b/c.js"), link("a/d/e", "../b/c.js"), link("a/top", "..")}},
		{"leaves the plugin's tree", []tar.Header{file("../x")}},
		{"leaves the plugin's tree", []tar.Header{file("/etc/x")}},
		{"leaves the plugin's tree", []tar.Header{file("a/../../x")}},
		{"leaves the plugin's tree", []tar.Header{file(`..\x`)}},
		{"outside the plugin's tree", []tar.Header{link("a", "/etc")}},
		{"outside the plugin's tree", []tar.Header{link("a/b", "../..")}},
		{"outside the plugin's tree", []tar.Header{link("a/top", ".."), link("out", "a/top/..")}},
		{"beneath a file or a link", []tar.Header{link("a/top", ".."), link("a/top/out", "..")}},
		{"twice", []tar.Header{link("a/top/out", ".."), link("a/top", "..")}},
		{"twice", []tar.Header{file("a"), file("a")}},
		{"neither a file nor", []tar.Header{{Name: "a", Typeflag: tar.TypeLink, Linkname: "/etc/passwd"}}},
		{"neither a file nor", []tar.Header{{Name: "a", Typeflag: tar.TypeChar}}},
		{"larger than the archive", []tar.Header{{Name: "a", Typeflag: tar.TypeReg, Size: 1 << 32}}},
	} {
		if err := readHeaders(t, c.headers...); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v, want %s", c.headers[len(c.headers)-1].Name, err, c.want)
		}
	}
}

func TestATreeHasAtMost100000Files(t *testing.T) {
	rules := newTreeRules()
	for n := 1; n <= 100_001; n++ {
		if _, err := rules.admit(&tar.Header{Name: fmt.Sprint(n), Typeflag: tar.TypeReg}); (err != nil) != (n > 100_000) {
			t.Fatalf("file %d: %v", n, err)
		}
	}
}
