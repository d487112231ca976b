package registry

import (
	"cmp"
	"errors"

	spec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/openclaw-go/openclaw/registry/internal/oci"
)

// The media types of the artifact format.
const (
	pluginType     = "application/vnd.openclaw.plugin.v1"
	configType     = "application/vnd.openclaw.plugin.config.v1+json"
	executableType = "application/vnd.openclaw.plugin.binary.v1+zstd"
)

// annotationType holds the artifact type where the media types are standard ones.
const annotationType = "dev.openclaw.artifactType"

// format is one way to write an artifact. Readers take them all. The zero value is the one that is tried first.
type format struct {
	// standard uses only media types that every registry knows.
	standard bool
	inline   inlining
}

// inlining says which documents ride in their parent's data field, each of which saves a reader a request.
type inlining int

const (
	inlineAll inlining = iota
	inlineAllButConfig
	inlineNothing
)

// mediaType gives one of our media types, or the standard one that takes its place.
func (f format) mediaType(own string) string {
	switch {
	case !f.standard:
		return own
	case own == configType || own == spec.MediaTypeEmptyJSON:
		return spec.MediaTypeImageConfig
	}
	return "application/octet-stream"
}

// label gives the artifactType field for an artifact of our type, and the annotations that go with it.
func (f format) label(own string) (artifactType string, annotations map[string]string) {
	if f.standard {
		return "", map[string]string{annotationType: own}
	}
	return own, map[string]string{}
}

// readLabel is the reverse of [format.label].
func readLabel(artifactType string, annotations map[string]string) (own string, f format) {
	return cmp.Or(artifactType, annotations[annotationType]), format{standard: artifactType == ""}
}

// firstAccepted calls put with each format, from first on, until the registry does not reject what it writes.
// Registries word their limits on size, data fields and media types in many ways, so it does not read the reason.
func firstAccepted(first format, put func(format) error) error {
	var rejection error
	for f := first; ; {
		err := put(f)
		if !errors.Is(err, oci.ErrRejected) {
			return err
		}
		rejection = cmp.Or(rejection, err)
		switch {
		case f.inline < inlineNothing:
			f.inline++
		case !f.standard:
			f = format{standard: true}
		default:
			return rejection
		}
	}
}
