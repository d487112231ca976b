package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// eachNode runs test with every Node on the PATH, since each build has other libraries.
func eachNode(t *testing.T, test func(t *testing.T, node string)) {
	var nodes []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		out, err := exec.Command(filepath.Join(dir, "node"), "-p", "process.execPath").Output()
		if node := strings.TrimSpace(string(out)); err == nil && !slices.Contains(nodes, node) {
			nodes = append(nodes, node)
			t.Run(strings.ReplaceAll(node, "/", "_"), func(t *testing.T) { test(t, node) })
		}
	}
	if nodes == nil {
		t.Skip("needs Node")
	}
}

func TestNodeRunsAnOrdinaryScript(t *testing.T) {
	needSandbox(t)
	t.Setenv("TZ", "Asia/Tokyo")
	script := must(filepath.EvalSymlinks(must(filepath.Abs("testdata/ordinary.mjs"))))
	eachNode(t, func(t *testing.T, node string) {
		childIn, toChild := pipe(t)
		extra, toExtra := pipe(t)
		must(toChild.WriteString("from stdin"))
		must(toExtra.WriteString("from 3"))
		toChild.Close()
		toExtra.Close()
		dir := t.TempDir()
		got := output(t, Spec{
			Executable: node, Node: true, Args: []string{script}, Read: []string{script}, Own: []string{dir}, Dir: dir,
			Stdin: childIn, ExtraFiles: []*os.File{extra}, MemoryMiB: 256,
		}, "")
		want := "from stdin\nfrom 3\nsaved\n9\n1.234,5\nba7816bf\nfrom a worker\nbody\ntrue true\nEACCES\nEPERM\n"
		if got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	})
}
