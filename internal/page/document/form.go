package document

import (
	"cmp"
	"strconv"
	"strings"
)

func checkBox(isChecked bool) string {
	if isChecked {
		return "☒"
	}
	return "☐"
}

// docxFormValue returns what a check box or a drop-down list shows, which is in its settings and not in the text.
func docxFormValue(settings *element) string {
	if box := settings.child("checkBox"); box != nil {
		return checkBox(isOn(cmp.Or(box.child("checked"), box.child("default"))))
	}
	list := settings.child("ddList")
	entries := list.find("listEntry")
	if i := cmp.Or(list.child("result"), list.child("default")).number("val", 0); i < len(entries) {
		return entries[i].attr("val")
	}
	return ""
}

// odfFormValue is docxFormValue for the same fields as LibreOffice saves them.
func odfFormValue(mark *element) string {
	var entries []string
	selected, isChecked := 0, false
	for parameter := range mark.all("param") {
		switch value := parameter.attr("value"); parameter.attr("name") {
		case "Checkbox_Checked":
			isChecked = parameter.is("value")
		case "Dropdown_ListEntry":
			entries = append(entries, value)
		case "Dropdown_Selected":
			selected, _ = strconv.Atoi(value) // with none, the first is shown
		}
	}
	switch {
	case strings.HasSuffix(mark.attr("type"), "FORMCHECKBOX"):
		return checkBox(isChecked)
	case selected >= 0 && selected < len(entries):
		return entries[selected]
	}
	return ""
}
