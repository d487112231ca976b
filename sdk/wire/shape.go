package wire

// Shape is the JSON that a Go type decodes. Test kits compare a tool's with its inputSchema.
type Shape struct {
	// Type is a JSON Schema type, or empty if the Go type takes anything or decodes itself.
	Type string `json:"type,omitempty"`
	// Struct is set if the object takes only Fields.
	Struct bool             `json:"struct,omitempty"`
	Fields map[string]Shape `json:"fields,omitempty"`
	// Item is the shape of an array's items or a map's values.
	Item *Shape `json:"item,omitempty"`
}

// ConfigShapePrefix begins, in the answer to OpDescribe, the key of each type that the config was decoded into.
const ConfigShapePrefix = "config "
