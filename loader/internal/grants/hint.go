package grants

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// The kernel tells the host nothing of what it denies, so hints come from the errors that Go's
// standard library and Node write for them.
var (
	nodeCallDenial = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(connect|getaddrinfo|listen|bind|spawn)(?:Sync \S+)? (?:EPERM|EAI_AGAIN)\b:? ?([^\s"]*)`)
	})
	fileDenial = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(open|mkdir|remove|unlink|rename|link|symlink|truncate)(?:at)? ([^:"\n]+): permission denied`)
	})
	socketDenial = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(dial|listen) (tcp|udp|unix|ip)\w*:? (?:lookup )?([^\s"]*?):? .*(socket|bind|connect): operation not permitted`)
	})
	attributeDenial = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(chmod|l?chown|chtimes)(?:at)? [^:"\n]+: operation not permitted`)
	})
	truncateDenial = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\btruncate [^:"\n]+: operation not permitted`)
	})
	programDenial = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(fork/exec [^:"\n]+|pipe2): operation not permitted|executable file not found in \$PATH`)
	})
)

// maxPath is Linux's PATH_MAX. The kernel denied no longer path, and tracing one would stall the host.
const maxPath = 4096

// Hint says what would allow the thing that text, an error or log line of a confined plugin, reports
// as denied. It returns "" for any other text.
func (p Paths) Hint(text string) string {
	if strings.Contains(text, "permission denied") {
		if match := fileDenial().FindStringSubmatch(text); match != nil && len(match[2]) <= maxPath {
			return p.fileHint(match[1], match[2])
		}
	}
	if strings.Contains(text, " EPERM") || strings.Contains(text, " EAI_AGAIN") {
		if match := nodeCallDenial().FindStringSubmatch(text); match != nil {
			return nodeCallHint(match[1], match[2])
		}
	}
	if strings.Contains(text, "invalid cross-device link") {
		return "make the file in the folder where it is to end up: nothing moves between file systems nor, in the sandbox before Linux 5.19, between folders"
	}
	if !strings.Contains(text, "operation not permitted") && !strings.Contains(text, "executable file not found") {
		return ""
	}
	if match := socketDenial().FindStringSubmatch(text); match != nil {
		return socketHint(match[1], match[2], match[3])
	}
	if attributeDenial().MatchString(text) {
		return "the sandbox denied a change of a file's mode, owner or times; create the file with the mode that it needs"
	}
	if truncateDenial().MatchString(text) {
		return "before Linux 6.2 the sandbox lets no plugin truncate a file by name; open it, and call its Truncate method"
	}
	if programDenial().MatchString(text) {
		return programHint
	}
	return ""
}

const programHint = "the sandbox lets no plugin start a program; only `sandbox: false` in the plugin's config entry allows it"

func nodeCallHint(call, address string) string {
	switch {
	case call == "spawn":
		return programHint
	case call == "listen":
		return socketHint("listen", "tcp", address)
	case call == "bind" || filepath.IsAbs(address):
		return socketHint("dial", "other", address)
	}
	return socketHint("dial", "tcp", address)
}

func socketHint(operation, network, address string) string {
	switch {
	case operation == "listen":
		return "the sandbox lets no plugin listen; declare an entry under routes in the manifest, and the gateway serves it"
	case network != "tcp":
		return "the sandbox gives plugins TCP connections only; other sockets need `sandbox: false` in the plugin's config entry"
	default:
		return fmt.Sprintf("the sandbox denied a socket; to allow it, the manifest needs permissions: network: [%q]; "+
			"if it has that, `%s` says why this machine gives none", address, diag.Command("doctor"))
	}
}

func (p Paths) fileHint(operation, operands string) string {
	paths := []string{operands}
	if from, to, two := strings.Cut(operands, " /"); two && (operation == "rename" || strings.HasSuffix(operation, "link")) {
		paths = []string{"/" + to, from}
	}
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			return p.relativeHint(path)
		}
		target := realPath(path)
		under := func(folder string) bool { return within(target, realPath(folder)) }
		if slices.ContainsFunc(p.Write, under) {
			holds := func(folder string) bool { return within(filepath.Dir(target), folder) }
			if operation != "open" && operation != "truncate" && !slices.ContainsFunc(p.Write, holds) {
				return fmt.Sprintf("%s is granted, but removing, moving or replacing it takes a grant of its folder", path)
			}
			continue
		}
		access := schema.AccessWrite
		// "open" does not say what for: it was for writing if reading is allowed.
		if operation == "open" && !slices.ContainsFunc(p.Read, under) {
			access = schema.AccessRead
		}
		if slices.ContainsFunc(p.workspaces, under) {
			return workspaceHint(path, access)
		}
		return fmt.Sprintf(`the sandbox denied %s; to allow it, the manifest needs permissions: files: [{path: "${config.KEY}", access: %q}]%s, and the operator sets KEY to that path`,
			path, access, orWrite(access))
	}
	return "the path is granted, so its owner or mode is the cause (a plugin has no special rights, even under root), or it was replaced since the plugin started"
}

// relativeHint is for os.Root, which reports paths below a folder that it could open.
func (p Paths) relativeHint(path string) string {
	if p.workspace == schema.AccessRead {
		return workspaceHint(path, schema.AccessWrite)
	}
	return ""
}

func workspaceHint(path string, access schema.Access) string {
	return fmt.Sprintf("the sandbox denied %s; to allow it, the manifest needs permissions: workspace: %q%s", path, access, orWrite(access))
}

func orWrite(access schema.Access) string {
	if access == schema.AccessRead {
		return ` (or "write")`
	}
	return ""
}
