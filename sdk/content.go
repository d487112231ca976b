package sdk

import "fmt"

// ContentType is the kind of one part of a result.
type ContentType string

// The kinds of content, which are MCP's.
const (
	ContentText         ContentType = "text"
	ContentImage        ContentType = "image"
	ContentAudio        ContentType = "audio"
	ContentResource     ContentType = "resource"
	ContentResourceLink ContentType = "resource_link"
)

// Content is one part of a result. It decodes from MCP's JSON.
// Make it with [Text], [Image], [Audio], [TextResource], [BlobResource] or [ResourceLink].
type Content struct {
	Type ContentType `json:"type"`
	Text string      `json:"text"`
	// Data is an image or a sound, and MIMEType its format or that of a linked resource.
	Data     []byte `json:"data,omitempty"`
	MIMEType string `json:"mimeType,omitempty"`
	// Resource is an embedded resource.
	Resource *Resource `json:"resource,omitempty"`

	// These describe a linked resource. URI and Name are required; Size is in bytes.
	URI         string `json:"uri,omitempty"`
	Name        string `json:"name,omitempty"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
	Size        *int64 `json:"size,omitempty"`

	Annotations *Annotations `json:"annotations,omitempty"`
}

// Resource is a document that a result holds in full. It is binary if Blob is not nil.
type Resource struct {
	URI      string `json:"uri"`
	MIMEType string `json:"mimeType,omitempty"`
	Text     string `json:"text"`
	Blob     []byte `json:"blob,omitzero"`
}

// Annotations tell a client how to use a part.
type Annotations struct {
	// Audience holds "user", "assistant" or both.
	Audience []string `json:"audience,omitempty"`
	// Priority runs from 0, for a part that may be left out, to 1.
	Priority *float64 `json:"priority,omitempty"`
	// LastModified is a time in ISO 8601.
	LastModified string `json:"lastModified,omitempty"`
}

// Text is a text part.
func Text(text string) Content { return Content{Type: ContentText, Text: text} }

// Image is an image part, such as Image("image/png", data).
func Image(mimeType string, data []byte) Content {
	return Content{Type: ContentImage, MIMEType: mimeType, Data: data}
}

// Audio is a sound, such as Audio("audio/wav", data).
func Audio(mimeType string, data []byte) Content {
	return Content{Type: ContentAudio, MIMEType: mimeType, Data: data}
}

// TextResource embeds a text document.
func TextResource(uri, mimeType, text string) Content {
	return Content{Type: ContentResource, Resource: &Resource{URI: uri, MIMEType: mimeType, Text: text}}
}

// BlobResource embeds a binary document.
func BlobResource(uri, mimeType string, data []byte) Content {
	if data == nil {
		data = []byte{}
	}
	return Content{Type: ContentResource, Resource: &Resource{URI: uri, MIMEType: mimeType, Blob: data}}
}

// ResourceLink points to a document that the result does not hold.
func ResourceLink(uri, name string) Content {
	return Content{Type: ContentResourceLink, URI: uri, Name: name}
}

// AsText gives the part for a reader that takes only text. For binary data, that is a short
// description in brackets, and whole is false.
func (c Content) AsText() (text string, whole bool) {
	switch {
	case c.Type == ContentText:
		return c.Text, true
	case c.Type == ContentResourceLink:
		return c.Name + ": " + c.URI, true
	case c.Resource == nil:
		return fmt.Sprintf("(%s, %d bytes)", c.MIMEType, len(c.Data)), false
	case c.Resource.Blob == nil:
		return c.Resource.Text, true
	}
	return fmt.Sprintf("(%s, %d bytes)", c.Resource.URI, len(c.Resource.Blob)), false
}

// MarshalMCP writes exactly the keys that MCP has for the part's kind, the required ones even when they are empty.
func (c Content) MarshalMCP() ([]byte, error) {
	type fields Content
	part := struct {
		fields
		Text *string `json:"text,omitempty"`
		Data []byte  `json:"data,omitzero"`
	}{fields: fields(c), Data: c.Data}
	if c.Type == ContentText {
		part.Text = &c.Text
	}
	if c.Data == nil && (c.Type == ContentImage || c.Type == ContentAudio) {
		part.Data = []byte{}
	}
	return marshal(part)
}

// MarshalJSON writes either the text or the blob.
func (r Resource) MarshalJSON() ([]byte, error) {
	type fields Resource
	resource := struct {
		fields
		Text *string `json:"text,omitempty"`
	}{fields: fields(r)}
	if r.Blob == nil {
		resource.Text = &r.Text
	}
	return marshal(resource)
}
