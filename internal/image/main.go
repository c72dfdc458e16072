// Command image packs a Linux build of belay as a container image, with no daemon and no base image:
//
//	image VERSION ARCH PROGRAM > belay.oci.tar
//
// The archive is an OCI image layout, and has the manifest.json that docker load reads too.
// The same program gives the same bytes.
package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"log"
	"os"
	"regexp"
	"strings"

	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// user is a number, since Kubernetes can tell only of a number that it is not root.
const user = 65532

type file struct {
	// name ends in a slash for a folder.
	name    string
	mode    int64
	owner   int
	content []byte
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: image VERSION ARCH PROGRAM")
	}
	program, err := os.ReadFile(os.Args[3])
	check(err)
	_, err = os.Stdout.Write(pack(layout(os.Args[1], os.Args[2], pack(rootFiles(program)))))
	check(err)
}

func check(err error) {
	if err != nil {
		log.Fatal("image: ", err)
	}
}

// rootFiles has no time zones, since the program has them in it.
func rootFiles(program []byte) []file {
	return []file{
		{"data/", 0o700, user, nil},
		{"etc/", 0o755, 0, nil},
		{"etc/group", 0o644, 0, fmt.Appendf(nil, "root:x:0:\nbelay:x:%d:\n", user)},
		{"etc/passwd", 0o644, 0, fmt.Appendf(nil, "root:x:0:0::/:/sbin/nologin\nbelay:x:%d:%[1]d::/data:/sbin/nologin\n", user)},
		{"etc/ssl/", 0o755, 0, nil},
		{"etc/ssl/certs/", 0o755, 0, nil},
		{"etc/ssl/certs/ca-certificates.crt", 0o644, 0, authorities()},
		{"tmp/", 0o1777, 0, nil}, // SQLite sorts large results there
		{"usr/", 0o755, 0, nil},
		{"usr/bin/", 0o755, 0, nil},
		{"usr/bin/belay", 0o755, 0, program},
	}
}

// authorities are Mozilla's. Those of the machine that builds might include its owner's private ones.
func authorities() (text []byte) {
	for root := range bundle.Roots() {
		// A file cannot say that an authority is trusted only in part.
		if root.Constraint == nil {
			text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return text
}

type object = map[string]any

// settings leave BELAY_DATA unset, since it would clash with a BELAY_DATABASE. The default folder is in the working one.
func settings(version string) object {
	return object{
		"User": fmt.Sprintf("%d:%[1]d", user), "Entrypoint": []string{"/usr/bin/belay"}, "Cmd": []string{"serve"},
		"Env":        []string{"PATH=/usr/bin", "BELAY_HTTP=:8080", "BELAY_GRPC=:26500"},
		"WorkingDir": "/data", "Volumes": object{"/data": object{}},
		"ExposedPorts": object{"8080/tcp": object{}, "26500/tcp": object{}},
		"Labels":       object{"org.opencontainers.image.title": "Belay", "org.opencontainers.image.version": version},
	}
}

var notInTag = regexp.MustCompile(`[^\w.-]`)

func layout(version, arch string, layer []byte) []file {
	const media = "application/vnd.oci.image."
	files := []file{{"blobs/", 0o755, 0, nil}, {"blobs/sha256/", 0o755, 0, nil}}
	add := func(kind string, content []byte) (path string, descriptor object) {
		path = "blobs/" + strings.Replace(digest(content), ":", "/", 1)
		files = append(files, file{path, 0o644, 0, content})
		return path, object{"mediaType": media + kind, "digest": digest(content), "size": len(content)}
	}
	layerPath, packed := add("layer.v1.tar+gzip", compress(layer))
	configPath, config := add("config.v1+json", encode(object{
		"os": "linux", "architecture": arch, "config": settings(version), "rootfs": object{"type": "layers", "diff_ids": []string{digest(layer)}},
	}))
	_, manifest := add("manifest.v1+json", encode(object{"schemaVersion": 2, "mediaType": media + "manifest.v1+json", "config": config, "layers": []object{packed}}))
	tag := notInTag.ReplaceAllString(version, "_")
	manifest["platform"] = object{"os": "linux", "architecture": arch}
	manifest["annotations"] = object{"org.opencontainers.image.ref.name": tag, "io.containerd.image.name": "docker.io/library/belay:" + tag}
	return append(files,
		file{"oci-layout", 0o644, 0, encode(object{"imageLayoutVersion": "1.0.0"})},
		file{"index.json", 0o644, 0, encode(object{"schemaVersion": 2, "mediaType": media + "index.v1+json", "manifests": []object{manifest}})},
		file{"manifest.json", 0o644, 0, encode([]object{{"Config": configPath, "RepoTags": []string{"belay:" + tag}, "Layers": []string{layerPath}}})})
}

func digest(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }

func encode(value any) []byte {
	text, err := json.Marshal(value)
	check(err)
	return text
}

func compress(content []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write(content)
	check(err)
	check(w.Close())
	return packed.Bytes()
}

func pack(files []file) []byte {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, f := range files {
		check(w.WriteHeader(&tar.Header{Name: f.name, Mode: f.mode, Uid: f.owner, Gid: f.owner, Size: int64(len(f.content))}))
		_, err := w.Write(f.content)
		check(err)
	}
	check(w.Close())
	return archive.Bytes()
}
