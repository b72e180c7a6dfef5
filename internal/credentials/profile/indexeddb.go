package profile

import (
	"encoding/json"
	"time"
)

// A database is one of IndexedDB, as Playwright writes it.
type database struct {
	Name    string
	Version int
	Stores  []struct {
		keyed
		AutoIncrement bool
		Indexes       []struct {
			keyed
			Unique, MultiEntry bool
		}
		// A key or a value is plain JSON, unless that cannot hold it.
		Records []struct{ Key, KeyEncoded, Value, ValueEncoded any }
	}
}

// keyed is a store or an index.
type keyed struct {
	Name         string
	KeyPath      any
	KeyPathArray []string
}

func (k keyed) describe() map[string]any {
	if k.KeyPathArray != nil {
		return map[string]any{"name": k.Name, "keyPath": k.KeyPathArray}
	}
	return map[string]any{"name": k.Name, "keyPath": k.KeyPath}
}

// dump returns the database as the Value of a [browserfleet.StorageItem], and counts the records that this cannot hold.
func (db *database) dump() (dump string, left int) {
	stores := []any{}
	for _, given := range db.Stores {
		indexes, records := []any{}, []any{}
		for _, index := range given.Indexes {
			described := index.describe()
			described["unique"], described["multiEntry"] = index.Unique, index.MultiEntry
			indexes = append(indexes, described)
		}
		for _, record := range given.Records {
			var p packer
			if pair := []any{p.either(record.Key, record.KeyEncoded), p.either(record.Value, record.ValueEncoded)}; p.failed {
				left++
			} else {
				records = append(records, pair)
			}
		}
		store := given.describe()
		store["autoIncrement"], store["indexes"], store["records"] = given.AutoIncrement, indexes, records
		stores = append(stores, store)
	}
	data, _ := json.Marshal(map[string]any{"version": max(db.Version, 1), "stores": stores}) // it all came from JSON
	return string(data), left
}

// A packer writes values as browserfleet's storage.js does: a primitive as it is, and all else as [type, content].
type packer struct{ failed bool }

func (p *packer) either(plain, encoded any) any {
	if encoded != nil {
		return p.encoded(encoded)
	}
	return p.plain(plain)
}

func (p *packer) plain(value any) any {
	switch value := value.(type) {
	case []any:
		return packArray(value, p.plain)
	case map[string]any:
		members := map[string]any{}
		for name, member := range value {
			members[name] = p.plain(member)
		}
		return []any{"Object", members}
	}
	return value
}

func packArray(values []any, pack func(any) any) any {
	packed := make([]any, len(values))
	for i, value := range values {
		packed[i] = pack(value)
	}
	return []any{"Array", packed}
}

// encoded reads Playwright's own encoding, in which an array is ["a", …] and an object ["o", name, value, …].
func (p *packer) encoded(value any) any {
	switch value := value.(type) {
	case map[string]any:
		return p.tagged(value)
	case []any:
		if len(value) > 0 && value[0] == "a" {
			return packArray(value[1:], p.encoded)
		}
		p.failed = p.failed || len(value)%2 == 0 || value[0] != "o"
		members := map[string]any{}
		for i := 1; i+1 < len(value); i += 2 {
			name, _ := value[i].(string)
			members[name] = p.encoded(value[i+1])
		}
		return []any{"Object", members}
	}
	return value
}

var typedArrays = map[string]string{
	"i8": "Int8Array", "ui8": "Uint8Array", "ui8c": "Uint8ClampedArray", "i16": "Int16Array", "ui16": "Uint16Array",
	"i32": "Int32Array", "ui32": "Uint32Array", "f32": "Float32Array", "f64": "Float64Array",
	"bi64": "BigInt64Array", "bui64": "BigUint64Array",
}

func (p *packer) tagged(value map[string]any) any {
	for tag, content := range value {
		text, _ := content.(string)
		list, _ := content.([]any)
		bytes, _ := content.(map[string]any)
		kind, _ := bytes["k"].(string)
		switch date, err := time.Parse(time.RFC3339, text); {
		case tag == "v" && text == "null":
			return nil
		case tag == "v" && text == "undefined":
			return []any{"Undefined", text}
		case tag == "v":
			return []any{"Number", text}
		case tag == "bi":
			return []any{"BigInt", text}
		case tag == "d" && err == nil:
			return []any{"Date", date.UnixMilli()}
		case tag == "ab":
			return []any{"ArrayBuffer", bytes["b"]}
		case tag == "ta" && typedArrays[kind] != "":
			return []any{typedArrays[kind], bytes["b"]}
		case tag == "a": // this and the next are as earlier versions write them
			return packArray(list, p.encoded)
		case tag == "o":
			flat := []any{"o"}
			for _, member := range list {
				pair, _ := member.(map[string]any)
				flat = append(flat, pair["k"], pair["v"])
			}
			return p.encoded(flat)
		}
	}
	p.failed = true
	return nil
}
