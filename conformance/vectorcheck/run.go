package vectorcheck

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"bothy.example/terminal/conformance/nk"
	"bothy.example/terminal/vectors"
)

// maxFile is far above the largest public file of Noise vectors.
const maxFile = 64 << 20

// ErrMismatch says that every file was usable and some entry differs.
var ErrMismatch = errors.New("mismatch")

var errTooLarge = errors.New("the file is larger than 64 MiB")

// A Run checks files one after another. It prints results to Out.
type Run struct {
	Out io.Writer

	passed, failed, others int
	unusable               []error
}

// Embedded checks the vectors and recordings that are built in.
func (r *Run) Embedded() {
	for _, dir := range []string{"v1", "extensions", "recordings"} {
		r.walk(vectors.Files, dir, "vectors")
	}
}

// Path checks a file, or the files in and below a directory.
func (r *Run) Path(name string) {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		r.walk(os.DirFS(name), ".", name)
		return
	}
	data, err := read(os.Open(name))
	if err == nil {
		err = r.check(name, data)
	}
	r.refuse(name, err)
}

// Finish prints the totals. It returns nil only if something was checked and all of it
// passed. Unusable files take precedence over a mismatch, and the error names each.
func (r *Run) Finish() error {
	if r.passed+r.failed > 0 {
		fmt.Fprintf(r.Out, "total: %s\n", counts(r.passed, r.failed, r.others))
	}
	switch {
	case len(r.unusable) > 0:
		return errors.Join(r.unusable...)
	case r.failed > 0:
		return ErrMismatch
	case r.passed == 0:
		return errors.New("nothing to check: found no entry for " + nk.ProtocolName)
	}
	return nil
}

func (r *Run) walk(fsys fs.FS, dir, shownRoot string) {
	// The function keeps its errors itself, so that one bad file hides no other.
	_ = fs.WalkDir(fsys, dir, func(name string, entry fs.DirEntry, err error) error {
		shown := filepath.Join(shownRoot, filepath.FromSlash(name))
		hidden := name != dir && strings.HasPrefix(path.Base(name), ".")
		switch {
		case err != nil:
			r.refuse(shown, err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir():
			r.refuse(shown, r.found(fsys, name, shown))
		}
		return nil
	})
}

// found checks a file of a directory, where other things may lie beside the vectors.
func (r *Run) found(fsys fs.FS, name, shown string) error {
	extension := strings.ToLower(path.Ext(name))
	if extension != ".json" && extension != ".txt" {
		return nil
	}
	// Opening a named pipe would wait for good.
	if info, err := fs.Stat(fsys, name); err != nil || !info.Mode().IsRegular() {
		return err
	}
	data, err := read(fsys.Open(name))
	if err != nil {
		return err
	}
	if extension == ".txt" && !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return nil
	}
	if err := r.check(shown, data); !errors.Is(err, errFormat) {
		return err
	}
	fmt.Fprintf(r.Out, "skip  %s: %v\n", shown, errFormat)
	return nil
}

// read returns a file's text as UTF-8.
func read(file io.ReadCloser, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFile {
		return nil, errTooLarge
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data, err
}

func (r *Run) check(name string, text []byte) error {
	report, err := check(text)
	if err != nil {
		return err
	}
	failed := len(report.mismatches)
	r.passed, r.failed, r.others = r.passed+report.passed, r.failed+failed, r.others+report.others
	verdict := "ok"
	if failed > 0 {
		verdict = "FAIL"
	} else if report.passed == 0 {
		verdict = "skip"
	}
	fmt.Fprintf(r.Out, "%-4s  %s: %s\n", verdict, name, counts(report.passed, failed, report.others))
	for _, m := range report.mismatches {
		fmt.Fprintf(r.Out, "      %s: %s\n", m.entry, m.step)
		for _, detail := range m.details {
			fmt.Fprintf(r.Out, "        %s\n", detail)
		}
	}
	return nil
}

func (r *Run) refuse(name string, err error) {
	if err == nil {
		return
	}
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = inPath.Err
	}
	r.unusable = append(r.unusable, fmt.Errorf("%s: %w", name, err))
}

func counts(passed, failed, others int) string {
	text := fmt.Sprintf("%d passed", passed)
	if failed > 0 {
		text += fmt.Sprintf(", %d failed", failed)
	}
	if others > 0 {
		text += fmt.Sprintf(", %d for other protocols passed over", others)
	}
	return text
}
