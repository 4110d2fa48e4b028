// Command dist builds the release archives. The same sources and Go version give the same bytes.
//
//	dist FOLDER OS/ARCH,... PACKAGE...
package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strings"

	"bothy.example/terminal/internal/interrupt"
	"bothy.example/terminal/internal/version"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 4 {
		log.Fatal("usage: dist FOLDER OS/ARCH,... PACKAGE...")
	}
	ctx, stop := interrupt.Context(context.Background())
	err := release(ctx, os.Args[1], strings.Split(os.Args[2], ","), os.Args[3:])
	if stop(); err != nil {
		log.Fatal("dist: ", err)
	}
}

func release(ctx context.Context, out string, platforms, packages []string) error {
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, platform := range platforms {
		goos, goarch, _ := strings.Cut(platform, "/")
		files, err := contents(ctx, goos, goarch, packages)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		root := fmt.Sprintf("bothy-%s-%s-%s", version.Version, goos, goarch)
		name, pack := root+".tar.gz", tarball
		if goos == "windows" {
			name, pack = root+".zip", zipped
		}
		archive, err := pack(root, files)
		if err == nil {
			err = os.WriteFile(filepath.Join(out, name), archive, 0o644)
		}
		if err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), name)
		log.Print(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums.Bytes(), 0o644)
}

// contents returns an archive's files by their paths in it.
func contents(ctx context.Context, goos, goarch string, packages []string) (map[string][]byte, error) {
	bin, err := os.MkdirTemp("", "bothy-dist-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(bin)
	goTool := func(args ...string) ([]byte, error) {
		cmd := interrupt.Command(ctx, "go", append(args, packages...)...)
		cmd.Env, cmd.Stderr = append(os.Environ(), "GOOS="+goos, "GOARCH="+goarch, "CGO_ENABLED=0"), os.Stderr
		return cmd.Output()
	}
	if _, err := goTool("build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", bin); err != nil {
		return nil, err
	}
	modules, err := goTool("list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}")
	if err != nil {
		return nil, err
	}
	goRoot, err := interrupt.Command(ctx, "go", "env", "GOROOT").Output()
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	if files["THIRD-PARTY-LICENSES"], err = licences("Go " + string(goRoot) + string(modules)); err != nil {
		return nil, err
	}
	if files["LICENSE"], err = os.ReadFile("LICENSE"); err != nil {
		return nil, err
	}
	for to, from := range map[string]string{"bin": bin, "docs": "reference/docs", "deploy": "reference/deploy", "spec": "spec"} {
		if err := addFolder(files, to, os.DirFS(from)); err != nil {
			return nil, err
		}
	}
	for name, text := range files {
		if strings.HasPrefix(name, "docs/") { // the manual lies one folder higher here
			files[name] = bytes.ReplaceAll(text, []byte("](../../spec/"), []byte("](../spec/"))
		}
	}
	return files, nil
}

func addFolder(files map[string][]byte, to string, from fs.FS) error {
	return fs.WalkDir(from, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, ".mk") {
			files[to+"/"+name], err = fs.ReadFile(from, name)
		}
		return err
	})
}
