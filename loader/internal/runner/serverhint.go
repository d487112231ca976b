package runner

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/openclaw-go/openclaw/schema"
)

var nodeFileDenial = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`E(?:ACCES|PERM): [a-z ]+, (\w+) '([^'\n]+)'(?: -> '([^'\n]+)')?`)
})

// nodeHint says what to do about a failure in Node's wording. It returns "" for any other text.
func (c *child) nodeHint(text string) string {
	if strings.Contains(text, "JavaScript heap out of memory") {
		return fmt.Sprintf("to allow more memory, the manifest needs permissions: memoryMiB: %d or more", 2*schema.DefaultMemoryMiB)
	}
	if !strings.Contains(text, "EACCES: ") && !strings.Contains(text, "EPERM: ") {
		return ""
	}
	match := nodeFileDenial().FindStringSubmatch(text)
	if match == nil {
		return ""
	}
	operation, path := match[1], match[2]
	if match[3] != "" { // the place that a file was to be moved or copied to
		path = match[3]
	}
	if strings.HasPrefix(path, c.tree+string(filepath.Separator)) {
		return "a server cannot write beside its own script; give it a path under ${stateDir}, in mcp.env or mcp.args"
	}
	if c.paths == nil || strings.HasPrefix(match[0], "EPERM") {
		return ""
	}
	if operation != "open" && operation != "scandir" && operation != "opendir" {
		return c.paths.Hint("mkdir " + path + ": permission denied")
	}
	return c.paths.Hint("open " + path + ": permission denied")
}
