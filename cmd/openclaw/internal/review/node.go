package review

import (
	"path"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/build"
)

// nodeSources maps each of a Node server's own files, by its name within the plugin, to its name in the tree.
func nodeSources(p *plugin) map[string]string {
	files := map[string]string{}
	for queue := []string{"."}; len(queue) > 0; queue = queue[1:] {
		for _, folders := range []bool{false, true} {
			for _, entry := range p.tree.entries(path.Join(p.dir(), queue[0]), folders) {
				switch name := path.Join(queue[0], entry); {
				case !build.NodeSource(name):
				case folders:
					queue = append(queue, name)
				default:
					files[name] = path.Join(p.dir(), name)
				}
			}
		}
	}
	return files
}
