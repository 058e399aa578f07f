package cluster

import (
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func TestEveryMessageOfAVisitCanCross(t *testing.T) {
	// Only /v1/responses has these, and its actors are always on the node of their request.
	known := map[string]bool{"messages.Resume": true, "messages.Listed": true, "messages.Spent": true, "messages.Replied": true}
	for _, body := range bodies {
		known[fmt.Sprintf("%T", body)] = true
		if err := gob.NewEncoder(io.Discard).Encode(frame{1, body}); err != nil {
			t.Error(err)
		}
	}

	marked, found := regexp.MustCompile(`func \((\w+)\) (?:request|output|notice)\(\)`), 0
	for _, dir := range []string{"../../messages", "../conversation"} {
		paths, _ := filepath.Glob(dir + "/*.go")
		for _, path := range paths {
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			for _, match := range marked.FindAllStringSubmatch(string(source), -1) {
				found++
				if name := filepath.Base(dir) + "." + match[1]; !known[name] {
					t.Errorf("%s is not among the bodies", name)
				}
			}
		}
	}
	if found == 0 {
		t.Error("found no messages")
	}
}
