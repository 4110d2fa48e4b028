package main

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"bothy.example/terminal/conformance/nk"
	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/vectors"
)

// shape is a closed object. A name that ends in "?" is optional.
func shape(members ...any) obj {
	properties, required := obj{}, []string{}
	for pair := range slices.Chunk(members, 2) {
		name, optional := strings.CutSuffix(pair[0].(string), "?")
		properties = properties.with(name, pair[1])
		if !optional {
			required = append(required, name)
		}
	}
	return obj{"type", "object", "properties", properties, "required", required, "additionalProperties", false}
}

func ref(name string) obj      { return obj{"$ref", "#/$defs/" + name} }
func listOf(item obj) obj      { return obj{"type", "array", "items", item} }
func anyOf(some ...obj) obj    { return obj{"anyOf", some} }
func enum(values ...any) obj   { return obj{"enum", values} }
func pattern(regex string) obj { return obj{"type", "string", "pattern", "^" + regex + "$"} }

func step(op string, members ...any) obj { return shape(obj{"op", enum(op)}.plus(members...)...) }

var (
	aString, anInteger, aBoolean = obj{"type", "string"}, obj{"type", "integer"}, obj{"type", "boolean"}

	anID, someHex, aKey = ref("id"), ref("hex"), ref("key")
	aSide               = enum("device", "host")
	basicDefs           = obj{
		"id", pattern("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"), "hex", pattern("([0-9a-f]{2})*"), "key", pattern("[0-9a-f]{64}"),
	}
)

func schemaFile(title string, root, defs obj) []byte {
	var out bytes.Buffer
	top := obj{"$schema", "https://json-schema.org/draft/2020-12/schema", "title", title}.with(root...).with("$defs", defs)
	must.Do(json.Indent(&out, marshal(top), "", "  "))
	return append(out.Bytes(), '\n')
}

func recordingSchema() []byte {
	return schemaFile("A recording of bothy-terminal/1 sessions", shape(
		"format", enum(1), "protocol", enum(nk.ProtocolName, "bothy-terminal/1"), "generator", aString,
		"scenarios", listOf(shape(
			"name", aString, "session_id", anID, "host_id", anID,
			"responder_static_private", aKey, "responder_static_public", aKey,
			"initiator_ephemeral_private", aKey, "initiator_ephemeral_public", aKey,
			"responder_ephemeral_private", aKey, "responder_ephemeral_public", aKey,
			"message1_payload", someHex, "message1", someHex, "message2_payload", someHex, "message2", someHex, "handshake_hash", aKey,
			"transport", listOf(shape("from", aSide, "frame", someHex, "message", someHex)),
		)),
	), basicDefs)
}

// kindShapes gives each kind's input and expected result.
func kindShapes() obj {
	in, out, call := ref("bytes_in"), ref("bytes_out"), anyOf(ref("bytes_out"), enum(vectors.Refused))
	verdict := func(members ...any) obj { return shape(obj{"ok", aBoolean}.plus(members...)...) }
	frameType := enum("start", "data", "resize", "close", "exit", "replay_begin", "replay_end")
	steps, results := listOf(ref("channel_step")), listOf(anyOf(call, enum("ok")))
	outcome := anyOf(enum(admitted), pattern("410[14] [a-z_]+"), shape("$prefix", aString))
	return obj{
		"prologue", []obj{shape("session_id", anID, "host_id", anID), shape("prologue", someHex)},
		"cek", []obj{shape("ephemeral_private", aKey), shape("ephemeral_public", aKey, "cek", aString)},
		"fingerprint", []obj{shape("noise_public_key", aKey, "auth_public_key", aKey), shape("fingerprint", aString)},
		"initiator", []obj{
			shape("session_id", anID, "host_id", anID, "responder_static_public", aKey, "ephemeral_private", aKey, "message1_payload", in, "message2", in, "steps", steps),
			shape("message1", call, "message2_payload", call, "handshake_hash", call, "steps", results),
		},
		"responder", []obj{
			shape("session_id", anID, "host_id", anID, "static_private", aKey, "ephemeral_private", aKey, "message1", in, "message2_payload", in, "steps", steps),
			shape("message1_payload", call, "message2", call, "handshake_hash", call, "steps", results),
		},
		"message2_payload", []obj{shape("payload", someHex), verdict("host_version?", aString, "profile?", aString)},
		"frame_encode", []obj{shape("type", frameType, "cols?", anInteger, "rows?", anInteger, "data?", in, "exit_code?", anInteger), shape("frame", out)},
		"frame_decode", []obj{
			shape("from", aSide, "frame", in),
			verdict("type?", frameType, "cols?", anInteger, "rows?", anInteger, "data?", out, "exit_code?", anInteger),
		},
		"frame_order", []obj{shape("from", aSide, "att", enum("open", "attach"), "frames", listOf(in)), shape("accepted", anInteger)},
		"message", []obj{shape("channel", enum("control", "data", "stream"), "from", ref("role"), "text", anyOf(aString, ref("join"))), verdict("op?", aString)},
		"offer", []obj{shape("offer", aString, "spoken", aString), shape("answer", listOf(aString))},
		"answer", []obj{shape("offered", aString, "payload", someHex), verdict("in_force?", listOf(aString))},
		"extension_frame", []obj{
			shape("from", aSide, "in_force", aString, "frame", in),
			verdict("type?", enum("resume", "resumed", "ack", "detach", "terminal"), "turn?", anInteger, "output?", anInteger,
				"room?", anInteger, "replay?", aBoolean, "input?", anInteger, "received?", anInteger, "data?", out),
		},
		"extension_order", []obj{shape("from", aSide, "in_force", aString, "frames", listOf(in)), shape("accepted", anInteger)},
		"terminal_facts", []obj{shape("body", someHex), shape("facts", listOf(aString))},
		"exec_frame", []obj{
			shape("from", aSide, "in_force", aString, "frame", in),
			verdict("type?", enum("command", "eof", "signal", "shut"), "data?", out, "signal?", anInteger, "count?", anInteger, "stream?", anInteger),
		},
		"exec_order", []obj{shape("from", aSide, "in_force", aString, "frames", listOf(in)), shape("accepted", anInteger)},
		"exec_output", []obj{shape("bodies", listOf(in)), verdict("stdout?", out, "stderr?", out)},
		"screen", []obj{
			shape("cols", anInteger, "rows", anInteger, "output", someHex, "attach_cols", anInteger, "attach_rows", anInteger, "then", someHex),
			shape("rows", listOf(aString), "x", anInteger, "y", anInteger),
		},
		"deadline", []obj{
			shape("latest_in_ms", anInteger, "latest_reason", aString, "idle_timeout_ms", anInteger, "output_counts", aBoolean,
				"since_answer_ms", anInteger, "since_input_ms", anInteger, "since_output_ms", anInteger),
			shape("in_ms", anInteger, "reason", aString, "warn", aBoolean),
		},
		"data_path", []obj{shape("data_path", aString), verdict()},
		"pairing_code", []obj{shape("code", aString), verdict()},
		"noise_key", []obj{shape("noise_public_key", aString), verdict()},
		"thumbprint", []obj{shape("jwk", ref("jwk")), shape("thumbprint", aString)},
		"jws", []obj{shape("jws", aString, "jwk", ref("jwk")), verdict("payload?", someHex)},
		"host_proof", []obj{shape("proof", aString, "jwk?", ref("jwk"), "challenge?", aString, "host_id?", anID, "now_ms?", anInteger, "leeway_ms?", anInteger), verdict()},
		"admission", []obj{shape(
			"host_id?", anID, "instance_id?", anID, "jwks?", ref("jwks"), "now_ms?", anInteger, "leeway_ms?", anInteger,
			"profiles?", listOf(shape("name", aString, "kind", enum("shell", "command", "claude"))),
			"session_users?", listOf(shape("os_user", aString, "workdirs", listOf(aString))),
			"bindings?", obj{"type", "object", "additionalProperties", anID},
			"ptys?", listOf(shape("sid", anID, "sub", anID, "osu", aString, "prf", aString)),
			"is_server_host?", aBoolean, "steps", listOf(ref("admission_step")),
		), shape("outcomes", listOf(outcome))},
	}
}

func vectorSchema() []byte {
	var byKind []obj
	var kinds []any
	for pair := range slices.Chunk(kindShapes().with(lockShapes()...), 2) {
		shapes := pair[1].([]obj)
		kinds = append(kinds, pair[0])
		byKind = append(byKind, obj{
			"if", obj{"properties", obj{"kind", enum(pair[0])}},
			"then", obj{"properties", obj{"input", shapes[0], "expected", shapes[1]}},
		})
	}
	nonce, anObject := pattern("(0|[1-9][0-9]{0,19})"), obj{"type", "object"}
	vector := shape(
		"id", pattern("[a-z0-9_]+(/[a-z0-9]+(-[a-z0-9]+)*)+"), "kind", enum(kinds...),
		"roles", listOf(ref("role")).with("minItems", 1), "requirements", listOf(pattern("[A-Z]{3}-[0-9]+")).with("minItems", 1),
		"level", enum(vectors.Base, vectors.Hardened, vectors.Extension), "extension?", aString, "fault", pattern(".+"), "about?", aString,
		"input", anObject.with("description", `Members that are optional here may come from the file's "shared".`), "expected", anObject,
		"trace?", listOf(shape("name", aString, "value", someHex)),
	).with("allOf", byKind)
	return schemaFile("Test vectors for bothy-terminal/1",
		shape("format", enum(vectors.Format), "version", enum(vectors.Version), "shared?", anObject, "vectors", listOf(ref("vector"))),
		basicDefs.with(
			"role", enum("device", "host", "server"),
			"join", shape("$join", listOf(anyOf(aString, obj{"type", "array", "prefixItems", []obj{aString, anInteger}, "minItems", 2, "maxItems", 2}))),
			"bytes_in", anyOf(someHex, ref("join")), "bytes_out", anyOf(someHex, shape("$sha256", aKey)),
			"jwk", shape("kty", enum("OKP"), "crv", enum("Ed25519"), "x", aString, "kid?", aString, "alg?", aString, "use?", aString),
			"jwks", shape("keys", listOf(ref("jwk"))),
			"channel_step", anyOf(step("send", "bytes", ref("bytes_in")), step("receive", "bytes", ref("bytes_in")), step("set_nonces", "send", nonce, "receive", nonce)),
			"admission_step", anyOf(
				step("present", "session_id", anID, "token", aString, "ephemeral_public", aKey), step("start", "session_id", anID), step("end", "session_id", anID),
				step("clock", "now_ms", anInteger), step("leeway", "leeway_ms", anInteger), step("keys", "jwks", ref("jwks")), step("restart")),
			"vector", vector,
		))
}
