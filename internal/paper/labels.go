package paper

import (
	"strconv"
	"strings"
)

// numberLabels numbers sections, figures, tables and equations as LaTeX will.
func (d *Draft) numberLabels() {
	d.numbers = map[string]string{}
	var counters [3]int
	top := d.topLevel()
	for i, s := range d.Sections {
		if depth := s.Level - top; depth < len(counters) && !SameHeading(s.Title, "Abstract") && !isReferences(s.Title) {
			counters[depth]++
			clear(counters[depth+1:])
		}
		for _, n := range counters[:min(s.Level-top+1, len(counters))] {
			d.Sections[i].number = strings.TrimPrefix(d.Sections[i].number+"."+strconv.Itoa(n), ".")
		}
	}
	counts, latest, section := map[string]int{}, map[markKind]string{}, -1
	for i := range d.marks {
		m := &d.marks[i]
		for section+1 < len(d.Sections) && d.Sections[section+1].start <= m.start {
			section++
		}
		switch noun := map[markKind]string{figureStart: "Figure", tableCaption: "Table", displayMath: "Equation"}[m.kind]; {
		case noun != "" && (m.kind != displayMath || m.label != ""):
			counts[noun]++
			m.name = noun + " " + strconv.Itoa(counts[noun])
			latest[m.kind] = m.name
		case m.kind == figureEnd:
			m.name = latest[figureStart]
		case m.kind == label && section >= 0 && (m.start < d.Sections[section].text || !strings.HasPrefix(m.label, "t")):
			m.name = "Section " + d.Sections[section].number
		case m.kind == label:
			m.name = latest[tableCaption]
		}
		if m.label != "" && m.name != "" {
			d.numbers[m.label] = m.name
		}
	}
}

// Citations lists the keys that the draft cites, in order and with repeats.
func (d *Draft) Citations() (all []string) {
	for _, m := range d.marks {
		for _, c := range m.cited {
			if !c.reference {
				all = append(all, c.key)
			}
		}
	}
	return all
}

// replace returns a part of the text with each mark in it drawn.
func (d *Draft) replace(part span, words func(string) string, draw func(int, mark) string) string {
	var out strings.Builder
	at := part.start
	for i, m := range d.marks {
		if m.kind != noMark && m.start >= at && m.end <= part.end {
			out.WriteString(words(d.Text[at:m.start]) + draw(i, m))
			at = m.end
		}
	}
	return out.String() + words(d.Text[at:part.end])
}
