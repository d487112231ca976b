//go:build unix

package main

import (
	"bytes"
	byteorder "encoding/binary"
	"fmt"
)

// toolTemplate is a chat template in the Hermes style, from which llama-server learns how a model calls tools.
const toolTemplate = `{%- if tools %}<|im_start|>system
<tools>{% for tool in tools %}
{{ tool | tojson }}{% endfor %}
</tools><|im_end|>
{% endif %}
{%- for message in messages %}<|im_start|>{{ message.role }}
{{ message.content or '' }}{% for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endfor %}
{%- if add_generation_prompt %}<|im_start|>assistant
{% endif %}`

// blankModel is a GGUF file of a tiny llama whose tokens are bytes and whose weights are all zero.
// It writes noise, within whatever grammar the server has built.
func blankModel() []byte {
	const (
		width, alignment                   = 32, 32
		typeUint32, typeInt32, typeFloat32 = uint32(4), uint32(5), uint32(6)
		typeBool, typeString, typeArray    = uint32(7), uint32(8), uint32(9)
		unknown, control, rawByte          = int32(2), int32(3), int32(6)
	)
	tokens, kinds := []any{"<unk>", "<s>", "</s>"}, []int32{unknown, control, control}
	for b := range 256 {
		tokens, kinds = append(tokens, fmt.Sprintf("<0x%02X>", b)), append(kinds, rawByte)
	}
	count := uint64(len(tokens))
	metadata := [][]any{
		{"general.architecture", typeString, "llama"},
		{"llama.context_length", typeUint32, uint32(32768)},
		{"llama.embedding_length", typeUint32, uint32(width)},
		{"llama.feed_forward_length", typeUint32, uint32(width)},
		{"llama.block_count", typeUint32, uint32(1)},
		{"llama.attention.head_count", typeUint32, uint32(1)},
		{"llama.attention.layer_norm_rms_epsilon", typeFloat32, float32(1e-5)},
		{"tokenizer.chat_template", typeString, toolTemplate},
		{"tokenizer.ggml.model", typeString, "llama"},
		{"tokenizer.ggml.add_space_prefix", typeBool, false},
		{"tokenizer.ggml.token_type", typeArray, typeInt32, count, kinds},
		append([]any{"tokenizer.ggml.tokens", typeArray, typeString, count}, tokens...),
	}
	tensors := map[string][]uint64{"token_embd": {width, count}, "output_norm": {width}, "blk.0.attn_norm": {width}, "blk.0.ffn_norm": {width}}
	for _, name := range []string{"attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"} {
		tensors["blk.0."+name] = []uint64{width, width}
	}

	file := bytes.NewBufferString("GGUF")
	write := func(values ...any) {
		for _, value := range values {
			if text, ok := value.(string); ok {
				value = append(byteorder.LittleEndian.AppendUint64(nil, uint64(len(text))), text...)
			}
			_ = byteorder.Write(file, byteorder.LittleEndian, value)
		}
	}
	write(uint32(3), uint64(len(tensors)), uint64(len(metadata)))
	for _, entry := range metadata {
		write(entry...)
	}
	offset := uint64(0)
	for name, shape := range tensors {
		write(name+".weight", uint32(len(shape)), shape, uint32(0), offset)
		size := uint64(4)
		for _, length := range shape {
			size *= length
		}
		offset += size
	}
	write(make([]byte, -file.Len()&(alignment-1)), make([]byte, offset))
	return file.Bytes()
}
