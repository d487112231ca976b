package oci

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/openclaw-go/openclaw/schema/diag"
)

// hostError names a registry, what went wrong there and the next step.
type hostError struct {
	host, message string
	status        int
	cause         error
}

func (e *hostError) Error() string { return "registry " + e.host + ": " + diag.Line(e.message) }
func (e *hostError) Unwrap() error { return e.cause }

// finalError ends a request for a reason of ours, and is worded for the user already.
type finalError string

func (e finalError) Error() string { return string(e) }

func statusOf(err error) int {
	if refusal, ok := errors.AsType[*transport.Error](err); ok {
		return refusal.StatusCode
	}
	if explained, ok := errors.AsType[*hostError](err); ok {
		return explained.status
	}
	return 0
}

// explain words an error for the user. It leaves out URLs, since those of blob storage are credentials.
func (h *host) explain(err error) error {
	if explained, ok := errors.AsType[*hostError](err); ok {
		return explained
	}
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	explained := &hostError{host: h.name.RegistryStr(), status: statusOf(err)}
	// The certificate comes first: where plain HTTP was tried as well, its refusal is only an echo.
	if failure, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		explained.message = h.explainCertificate(failure.Err)
	} else if refusal, ok := errors.AsType[*transport.Error](err); ok {
		explained.message, explained.cause = h.explainRefusal(refusal)
	} else if errors.Is(err, errNotAList) {
		explained.message, explained.cause = errNotAList.Error(), errNotAList
	} else {
		explained.message = h.explainFailure(err)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		explained.cause = context.DeadlineExceeded
	}
	return explained
}

// explainRefusal also gives the error of this package that the refusal stands for, if any.
func (h *host) explainRefusal(refusal *transport.Error) (message string, cause error) {
	code := refusal.StatusCode
	said := fmt.Sprintf("%d %s", code, http.StatusText(code))
	var first transport.Diagnostic
	if len(refusal.Errors) > 0 {
		first = refusal.Errors[0]
	}
	if words := wordsOf(first); words != "" {
		said += fmt.Sprintf(" (%.400s)", words)
	}
	method, repository, kind, item := partsOf(refusal.Request)
	putsManifest := method == http.MethodPut && kind == "manifests"
	switch {
	case code == http.StatusTooManyRequests:
		return said + "; try again later, log in for a higher limit, or use a mirror", nil
	case passingStatus(code):
		return said + ", also when tried again; try later, or use a mirror", nil
	case putsManifest && !strings.Contains(item, ":") && isImmutable(code, first):
		return fmt.Sprintf("the tag %s of %s is immutable, %s; %s", item, repository, said, adviceForTag(item)), nil
	case method == http.MethodDelete && code != http.StatusUnauthorized:
		return fmt.Sprintf("it does not delete, %s; allow deletion, or delete %s by the registry's own means", said, item), nil
	case code == http.StatusForbidden && kind == "tags":
		return fmt.Sprintf("the list of tags is denied, %s; grant the right to list the tags of %s (on ECR, ecr:ListImages)",
			said, repository), ErrNoList
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		return fmt.Sprintf("access denied, %s; check the name, and log in with 'openclaw login %s'", said, h.name), ErrDenied
	case code == http.StatusNotFound && (method == http.MethodPost || putsManifest && first.Code == transport.NameUnknownErrorCode):
		return fmt.Sprintf("it answers %s; a push does not make a repository there, so create %s first", said, repository), nil
	case putsManifest && slices.ContainsFunc(refusal.Errors, missesContent):
		return "it does not find what it was just sent, " + said + "; try again", errContentMissing
	case putsManifest && rejectsManifest(code):
		cause = ErrRejected
	}
	return "it answers " + said + "; check that this is an OCI registry that accepts artifacts", cause
}

// wordsOf gives a registry's message with its detail, which often holds the real reason.
func wordsOf(d transport.Diagnostic) string {
	detail, isText := d.Detail.(string)
	if encoded, _ := json.Marshal(d.Detail); !isText && len(encoded) > len("null") {
		detail = string(encoded)
	}
	return strings.Trim(d.Message+": "+detail, ": ")
}

// partsOf takes apart a request for /v2/REPOSITORY/KIND/ITEM. Any other has no kind.
func partsOf(req *http.Request) (method, repository, kind, item string) {
	if req == nil {
		return "", "", "", ""
	}
	if parts := apiPath().FindStringSubmatch(req.URL.Path); parts != nil {
		return req.Method, parts[1], parts[2], parts[3]
	}
	return req.Method, "", "", ""
}

var apiPath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^/v2/(.+)/(manifests|blobs|tags)/(.*)$`) })

// isImmutable knows the answers of Quay, Harbor and ECR, and any that says so in words.
func isImmutable(code int, d transport.Diagnostic) bool {
	return code == http.StatusConflict || code == http.StatusPreconditionFailed || d.Code == transport.TagInvalidErrorCode ||
		strings.Contains(strings.ToLower(wordsOf(d)), "immutab")
}

func adviceForTag(tag string) string {
	if strings.HasPrefix(tag, "sha256-") {
		return "it lists signatures and must change with each, so exempt the tags sha256-* from the registry's rule"
	}
	return "to change it, exempt the tag " + tag + " from the registry's rule"
}

// errContentMissing means that a registry does not find a blob or manifest that a manifest names.
var errContentMissing = errors.New("content missing")

// missesContent includes an invalid digest, which is what Distribution reports of a blob that is being written.
func missesContent(d transport.Diagnostic) bool {
	return strings.HasSuffix(string(d.Code), "_UNKNOWN") || d.Code == transport.DigestInvalidErrorCode
}

func rejectsManifest(code int) bool {
	// ECR answers 405 for a manifest that fails its checks.
	refusals := []int{
		http.StatusBadRequest, http.StatusMethodNotAllowed, http.StatusRequestEntityTooLarge,
		http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity,
	}
	return slices.Contains(refusals, code)
}

func (h *host) explainCertificate(err error) string {
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return "its certificate is signed by an unknown authority; for a private CA, save the CA's certificate as " +
			filepath.Join(h.certDirs()[0], "ca.crt")
	}
	return fmt.Sprintf("its certificate is not valid: %v; check the address and this machine's clock", err)
}

func (h *host) explainFailure(err error) string {
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return fmt.Sprintf("cannot connect: %v; check the address, the network and HTTPS_PROXY", failure.Err)
	}
	if !h.mayBePlain && (errors.Is(err, errPlainHTTP) || errors.Is(err, http.ErrSchemeMismatch)) {
		return fmt.Sprintf("cannot be reached by HTTPS; to allow plain HTTP, add %s to insecureRegistries in the config", h.name)
	}
	if refused, ok := errors.AsType[finalError](err); ok {
		return string(refused)
	}
	message := err.Error()
	if failure, ok := errors.AsType[*url.Error](err); ok && strings.Contains(failure.URL, "?") {
		message = failure.Err.Error()
	}
	if _, broke := errors.AsType[*url.Error](err); broke || errors.Is(err, errStalled) {
		message += "; check the network, and try again"
	}
	return message
}
