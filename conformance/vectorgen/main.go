// Command vectorgen writes the published vectors, their schemas and the worked
// handshake. Run it from the repository's root, with "make vectors".
//
// It imports nothing of the reference. Bytes come from package nk and standard
// primitives, and each verdict is stated beside its input, from the specification.
package main

import (
	"log"
	"os"
)

func main() {
	for name, content := range files() {
		if err := os.WriteFile(name, content, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// files maps each generated file's path from the root to its content.
func files() map[string][]byte {
	all := map[string][]byte{
		"spec/04-worked-handshake.md":          workedHandshake(),
		"vectors/schema/vectors.schema.json":   vectorSchema(),
		"vectors/schema/recording.schema.json": recordingSchema(),
	}
	for name, build := range map[string]func(*file){
		"prologue":         prologues,
		"cek":              ceks,
		"fingerprint":      fingerprints,
		"initiator":        func(f *file) { channels(f, initiator) },
		"responder":        func(f *file) { channels(f, responder) },
		"message2_payload": message2Payloads,
		"frame_encode":     frameEncodings,
		"frame_decode":     frameDecodings,
		"frame_order":      frameOrders,
		"tokens":           tokens,
		"admission":        admissions,
		"jws":              jwsVectors,
		"thumbprint":       thumbprints,
		"host_proof":       hostProofs,
		"pairing_code":     pairingCodes,
		"noise_key":        noiseKeys,
		"message":          messages,
		"data_path":        dataPaths,
	} {
		f := &file{kind: name}
		build(f)
		all["vectors/v1/"+name+".json"] = f.encode()
	}
	for name, build := range map[string]func(*file){
		"offer":           offers,
		"answer":          answers,
		"extension_frame": extensionFrames,
		"extension_order": extensionOrders,
		"terminal_facts":  terminalFacts,
		"deadline":        deadlines,
		"screen":          screens,
		"lock_code":       lockCodes,
		"lock_typed_code": typedLockCodes,
		"lock_log":        lockLogs,
		"lock_opening":    lockOpenings,
		"lock_host":       lockHosts,
		"lock_frame":      lockFrames,
		"lock_order":      lockOrders,
		"exec_frame":      execFrames,
		"exec_order":      execOrders,
		"exec_output":     execOutputs,
	} {
		f := &file{kind: name}
		build(f)
		all["vectors/extensions/"+name+".json"] = f.encode()
	}
	return all
}
