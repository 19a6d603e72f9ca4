package lzo

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"daybook/test/helpers/hive"
	"daybook/test/helpers/seed"
	"daybook/test/helpers/tools"
)

func pack(t testing.TB, content []byte) (file, index []byte) {
	var out bytes.Buffer
	w := NewWriter(&out)
	for piece := range slices.Chunk(content, 70_001) {
		if _, err := w.Write(piece); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes(), w.Index()
}

func unpack(file []byte) ([]byte, error) {
	r, err := NewReader(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

func noise(random *rand.Rand, dst []byte, n int) []byte {
	for range n {
		dst = append(dst, byte(random.Uint32()))
	}
	return dst
}

// patchwork mixes literals and copies whose lengths and distances lie around the limits of each instruction.
func patchwork(random *rand.Rand, size int) []byte {
	around := func(limits ...int) int { return max(0, limits[random.IntN(len(limits))]+random.IntN(5)-2) }
	var content []byte
	for len(content) < size {
		content = noise(random, content, around(0, 3, 18, 238, 273, 528))
		if distance := around(2, 1024, 2048, 3072, 16384, 32768, 49151); distance > 0 && distance <= len(content) {
			for range around(4, 8, 33, 264, 288, 543, 3000) {
				content = append(content, content[len(content)-distance])
			}
		}
	}
	return content[:size]
}

func orders(rows int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	names := []string{"张伟", "王芳", "李娜", "刘洋", "陈静"}
	var content []byte
	for id := range rows {
		content = fmt.Appendf(content, "%d\t%s\t%d.%02d\t100%d\t%015d\t2020-06-14 %02d:%02d:%02d.0\t\\N\n", id, names[random.IntN(5)],
			random.IntN(9000), random.IntN(100), random.IntN(6), random.Int64N(1e15), id/3600%24, id/60%60, id%60)
	}
	return content
}

func samples(t *testing.T) map[string][]byte {
	read := func(pattern string) (content []byte) {
		names, _ := filepath.Glob(pattern)
		for _, name := range names {
			file, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			content = append(content, file...)
		}
		if len(content) == 0 {
			t.Fatalf("nothing matches %s", pattern)
		}
		return content
	}
	return map[string][]byte{
		"orders":  orders(30_000),
		"source":  read(filepath.Join(tools.Repository(), "internal", "*", "*.go")),
		"program": read(os.Args[0])[:2<<20],
		"noise":   noise(rand.New(rand.NewPCG(3, 4)), nil, 2*blockBytes),
		"zeros":   make([]byte, 1<<20),
	}
}

func TestLzopReadsWhatIsWrittenAndIsNotMuchSmaller(t *testing.T) {
	for name, content := range samples(t) {
		file, _ := pack(t, content)
		if !bytes.Equal(hive.Lzop(t, file, "-d"), content) {
			t.Errorf("%s: lzop reads other content", name)
		}
		theirs := len(hive.Lzop(t, content))
		t.Logf("%s: %d bytes become %d, %.1f%% of lzop's", name, len(content), len(file), 100*float64(len(file))/float64(theirs))
		if len(file) > theirs*115/100 {
			t.Errorf("%s: %d bytes against lzop's %d", name, len(file), theirs)
		}
	}
}

func TestLzopReadsEveryShapeOfInstruction(t *testing.T) {
	random := seed.Rand(t)
	var files, contents []byte
	add := func(content []byte) {
		file, _ := pack(t, content)
		files, contents = append(files, file...), append(contents, content...)
	}
	for size := range 600 {
		add(patchwork(random, size))
		add(append(noise(random, nil, size), make([]byte, size)...))
	}
	for size := blockBytes - 4; size <= blockBytes+4; size++ {
		add(patchwork(random, size))
	}
	if !bytes.Equal(hive.Lzop(t, files, "-d", "--ignore-warn"), contents) {
		t.Error("lzop reads other content")
	}
	if got, err := unpack(files); err != nil || !bytes.Equal(got, contents) {
		t.Errorf("the reader gives other content: %v", err)
	}
}

func TestEmptyFileIsValid(t *testing.T) {
	file, index := pack(t, nil)
	if got := hive.Lzop(t, file, "-d"); len(got) != 0 || len(index) != 0 || len(file) != 42 {
		t.Errorf("%d bytes hold %d, with an index of %d", len(file), len(got), len(index))
	}
}

func TestIndexPointsAtEachBlock(t *testing.T) {
	content := orders(10_000)
	file, index := pack(t, content)
	if want := (len(content) + blockBytes - 1) / blockBytes; len(index) != 8*want || want < 3 {
		t.Fatalf("an index of %d bytes for %d blocks", len(index), want)
	}
	for block := range len(index) / 8 {
		split := slices.Concat(file[:38], file[binary.BigEndian.Uint64(index[8*block:]):])
		if !bytes.Equal(hive.Lzop(t, split, "-d"), content[block*blockBytes:]) {
			t.Errorf("reading from block %d gives other content", block)
		}
	}
}

func TestReaderReadsWhatLzopWrites(t *testing.T) {
	all := samples(t)
	content := slices.Concat(all["source"][:300_000], all["noise"], all["program"][:300_000], all["zeros"][:9000])
	for _, flag := range []string{"-1", "-3", "-7", "--crc32", "--no-checksum"} {
		if got, err := unpack(hive.Lzop(t, content, flag)); err != nil || !bytes.Equal(got, content) {
			t.Errorf("lzop %s: other content: %v", flag, err)
		}
	}
}

func TestReaderNoticesDamage(t *testing.T) {
	content := orders(20)
	file, _ := pack(t, content)
	for i := range file {
		if _, err := unpack(file[:i]); !errors.Is(err, ErrCorrupt) {
			t.Fatalf("cut at %d: %v", i, err)
		}
		damaged := slices.Clone(file)
		damaged[i] ^= 0x14
		if got, err := unpack(damaged); !errors.Is(err, ErrCorrupt) && !bytes.Equal(got, content) {
			t.Fatalf("damage at %d: %v", i, err)
		}
	}
}

func FuzzStream(f *testing.F) {
	f.Add(orders(5))
	f.Add(make([]byte, 600))
	f.Fuzz(func(t *testing.T, content []byte) {
		decompress(nil, content, 1<<16) // must not panic
		got, sound := decompress(nil, new(matcher).compress(nil, content), len(content))
		if !sound || !bytes.Equal(got, content) {
			t.Error("the stream gives other content")
		}
	})
}

func BenchmarkWriter(b *testing.B) {
	content := orders(100_000)
	b.SetBytes(int64(len(content)))
	for b.Loop() {
		_, _ = NewWriter(io.Discard).Write(content)
	}
}
