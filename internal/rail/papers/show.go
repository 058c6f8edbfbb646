package papers

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"modus/internal/core/text"
	"modus/internal/scholar"
)

const (
	listedAuthors  = 3
	snippetLength  = 240
	maxTitleLength = 250
)

func cite(r scholar.Record) string {
	label := text.Line(r.Label(), maxTitleLength)
	if r.Key == "" {
		return label
	}
	return "[@" + r.Key + "] " + label
}

func retraction(r scholar.Record) string {
	if r.Retracted {
		return " (RETRACTED)"
	}
	return ""
}

// joined leaves out what is empty.
func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + value
}

func number(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func facts(r scholar.Record) string {
	names := strings.Join(r.Authors[:min(len(r.Authors), listedAuthors)], ", ")
	if len(r.Authors) > listedAuthors {
		names += " et al."
	}
	all := joined("; ", names, number(r.Year), r.Venue, labelled("cited by ", number(r.Citations)), labelled("arXiv:", r.ArXiv), labelled("doi:", r.DOI))
	if r.Key == "" {
		return joined("; ", all, "only a mention: look it up to cite it")
	}
	return all
}

// list puts the failures first, so that what follows is read as partial.
func list(heading string, found scholar.Results, abstracts bool) string {
	lines := []string{failures(found.Outcome), heading}
	for i, r := range found.Records {
		line := fmt.Sprintf("%d. %s%s", found.First+i, cite(r), retraction(r))
		if found.Links != nil {
			line += " (" + text.Count(found.Links[i], "link") + ")"
		}
		lines = append(lines, line, labelled("   ", facts(r)))
		if abstracts {
			lines = append(lines, labelled("   ", text.Line(r.Abstract, snippetLength)))
		}
	}
	verdict := "Nothing in "
	if found.Total > 0 {
		verdict = text.Count(found.Total, "paper") + " from "
	}
	lines = append(lines, joined(" ", verdict+strings.Join(found.Answered, ", ")+".", lacking(found.Outcome)))
	return joined("\n", lines...) + text.PageFooter(found.Page, found.Pages)
}

func failures(outcome scholar.Outcome) string {
	var lines []string
	for _, f := range outcome.Failures {
		lines = append(lines, "Failed, so this may be incomplete: "+f.Err.Error())
	}
	return strings.Join(lines, "\n")
}

func lacking(outcome scholar.Outcome) string {
	if len(outcome.Lacking) == 0 {
		return ""
	}
	return "The paper is not in " + strings.Join(outcome.Lacking, ", ") + "."
}

func details(r scholar.Record, outcome scholar.Outcome) string {
	sources := "Sources: "
	if len(outcome.Answered) == 0 {
		sources = "From an earlier look-up in: "
	}
	return joined("\n", failures(outcome), cite(r)+retraction(r), labelled("Authors: ", strings.Join(r.Authors, ", ")), labelled("Year: ", number(r.Year)),
		labelled("In: ", joined(", ", r.Venue, labelled("volume ", r.Volume), labelled("issue ", r.Issue), labelled("pages ", r.Pages), r.Publisher)),
		labelled("Cited by: ", number(r.Citations)), labelled("DOI: ", r.DOI), labelled("arXiv: ", r.ArXiv), labelled("Link: ", r.Link()), labelled("PDF: ", r.PDF),
		sources+strings.Join(r.Sources, ", "), labelled("\n", r.Abstract))
}

func authors(people []scholar.Author, found scholar.Results) string {
	if len(people) == 0 {
		return joined("\n", failures(found.Outcome), "No such author in "+strings.Join(found.Answered, ", ")+".")
	}
	lines := []string{"Authors. For another's papers, call again with their id."}
	for _, a := range people {
		lines = append(lines, "- "+joined("; ", a.Name, a.Affiliation, text.Count(a.Papers, "paper"), labelled("cited by ", number(a.Citations)),
			labelled("h-index ", number(a.HIndex)), "id "+a.ID+" in "+a.Source))
	}
	chosen := people[0]
	if slices.ContainsFunc(found.Failures, func(f scholar.Failure) bool { return f.Source == chosen.Source }) {
		return joined("\n", failures(found.Outcome), strings.Join(lines, "\n"), "Their papers could not be listed.")
	}
	found.Answered = []string{chosen.Source}
	return list(strings.Join(lines, "\n")+"\nPapers of "+chosen.Name+" ("+chosen.ID+"), the most cited first:", found, false)
}

func artifacts(what string, found scholar.Artifacts) string {
	if len(found.Items) == 0 {
		return fmt.Sprintf("Hugging Face links no %s with %s. It knows only what people have linked there, so try GitHub too.", what, cite(found.About))
	}
	lines := []string{fmt.Sprintf("Hugging Face links these with %s. A model or data set is linked if its card mentions the paper.", cite(found.About))}
	if found.Err != nil {
		lines = slices.Insert(lines, 0, failures(scholar.Outcome{Failures: []scholar.Failure{{Err: found.Err}}}))
	}
	for _, a := range found.Items {
		lines = append(lines, "- "+joined("; ", a.Kind+" "+a.URL, labelled("stars ", number(a.Stars)), labelled("downloads ", number(a.Downloads)), labelled("likes ", number(a.Likes))))
	}
	return strings.Join(lines, "\n")
}
