package gtid

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"

	"daybook/test/helpers/seed"
)

const (
	a = "3e11fa47-71ca-11e1-9e33-c80aa9429562"
	b = "aaaaaaaa-0000-0000-0000-000000000001"
)

func parse(t *testing.T, text string) Set {
	t.Helper()
	s, err := ParseSet(text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestSetsPrintAsServersDo(t *testing.T) {
	for text, want := range map[string]string{
		"": "",
		b + ":7,\n" + strings.ToUpper(a) + ":4-5:1-3:9": a + ":1-5:9," + b + ":7",
		a + ":Zed:2:alpha:5-6," + a + ":1":              a + ":1:alpha:5-6:zed:2",
		a + ":only:3," + b + ":t:1":                     a + ":only:3," + b + ":t:1",
		"10-2-5, 0-1-100,2-1-7":                         "0-1-100,2-1-7,10-2-5",
	} {
		if got := parse(t, text).String(); got != want {
			t.Errorf("%q printed as %q, want %q", text, got, want)
		}
	}
	for _, text := range []string{a, a + ":", a + ":0", a + ":5-4", a + ":1-", a + ":9223372036854775807", "xyz:1", a + ":a-b:1", "0-1", "4294967296-1-1"} {
		if _, err := ParseSet(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestIDs(t *testing.T) {
	for _, text := range []string{"", a + ":5", a + ":tag:5", "0-1-100"} {
		id, err := ParseID(text)
		var s Set
		s.Add(id)
		if err != nil || id.String() != text || id.IsZero() != (text == "") || s.String() != text || s.Has(id) == id.IsZero() {
			t.Errorf("%q gave %q, the set %q and %v", text, id, s, err)
		}
	}
	for _, text := range []string{a + ":1-2", a + ":1:2", a + ":x:y:1", "1-2"} {
		if _, err := ParseID(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestAlgebraAgreesWithMaps(t *testing.T) {
	random := seed.Rand(t)
	var all []ID
	for n := range uint64(12) {
		all = append(all, MySQLID([16]byte{1}, "", n+1), MySQLID([16]byte{1}, "t", n+1), MySQLID([16]byte{2}, "", n+1))
	}
	pick := func() (s Set, model map[ID]bool) {
		model = map[ID]bool{}
		for range random.IntN(1 << random.IntN(8)) {
			id := all[random.IntN(len(all))]
			s.Add(id)
			model[id] = true
		}
		return s, model
	}
	for range 2000 {
		x, inX := pick()
		y, inY := pick()
		union, rest, contains := x.Union(y), x.Subtract(y), true
		for _, id := range all {
			contains = contains && (inX[id] || !inY[id])
			if x.Has(id) != inX[id] || union.Has(id) != (inX[id] || inY[id]) || rest.Has(id) != (inX[id] && !inY[id]) {
				t.Fatalf("%v in %q and %q: union %q, rest %q", id, x, y, union, rest)
			}
		}
		if x.Contains(y) != contains || y.Subtract(x).IsEmpty() != contains {
			t.Fatalf("%q contains %q should be %t", x, y, contains)
		}
	}
}

func TestMariaDBPositions(t *testing.T) {
	x, y := parse(t, "0-1-10,1-1-5"), parse(t, "0-2-12,1-1-5,2-1-1")
	if x.Contains(y) || !y.Contains(x) || !y.Has(MariaDBID(0, 1, 10)) || x.Has(MariaDBID(2, 1, 1)) {
		t.Error("a position must hold exactly the earlier transactions of its domains")
	}
	if got := x.Union(y).String() + " " + y.Subtract(x).String(); got != "0-2-12,1-1-5,2-1-1 0-2-12,2-1-1" {
		t.Error(got)
	}
	if x.Add(MariaDBID(0, 3, 4)); x.String() != "0-3-4,1-1-5" {
		t.Errorf("%q is not where the log was left", x)
	}
}

func TestWireFormatIsReadByGoMySQL(t *testing.T) {
	for _, text := range []string{"", a + ":1-5:9," + b + ":7", a + ":1:alpha:5-6:zed:2," + b + ":3"} {
		decoded, err := mysql.DecodeMysqlGTIDSet(parse(t, text).AppendWire(nil))
		if err != nil || decoded.String() != text {
			t.Errorf("%q came back as %v, %v", text, decoded, err)
		}
	}
}

func TestAddingTheNextAllocatesNothing(t *testing.T) {
	var s Set
	n := uint64(0)
	if allocations := testing.AllocsPerRun(100, func() { n++; s.Add(MySQLID([16]byte{1}, "t", n)); s.Add(MariaDBID(0, 1, n)) }); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestPosition(t *testing.T) {
	const text = `{"gtid_set":"` + a + `:1-5","file":"binlog.999999","offset":900,"server":"s"}`
	var p Position
	if err := json.Unmarshal([]byte(text), &p); err != nil {
		t.Fatal(err)
	}
	clone := p.Clone()
	next, _ := ParseID(a + ":6")
	p.Set.Add(next)
	if got, err := json.Marshal(clone); err != nil || string(got) != text {
		t.Errorf("got %s, %v", got, err)
	}
	ordered := []Coordinate{{}, {"binlog.999999", 4}, p.Coordinate, {"binlog.1000000", 4}}
	for i, x := range ordered {
		for j, y := range ordered {
			if x.Before(y) != (i < j) {
				t.Errorf("%v before %v should be %t", x, y, i < j)
			}
		}
	}
}

func FuzzParseSet(f *testing.F) {
	f.Add(a+":1-5:tag:7,"+b+":2", a+":3-9")
	f.Add("0-1-100,1-2-3", "0-2-101")
	f.Fuzz(func(t *testing.T, first, second string) {
		x, errX := ParseSet(first)
		y, errY := ParseSet(second)
		if id, err := ParseID(first); err == nil && errX == nil && !id.IsZero() && !x.Has(id) {
			t.Fatalf("%q is not in itself", first)
		}
		if errX != nil || errY != nil {
			return
		}
		if again := parse(t, x.String()); again.String() != x.String() || !again.Contains(x) || !x.Contains(again) {
			t.Fatalf("%q came back as %q", x, again)
		}
		if whole := x.Subtract(y).Union(y); !whole.Contains(x) || !x.Union(y).Contains(whole) {
			t.Fatalf("%q less and then with %q is %q", x, y, whole)
		}
	})
}
