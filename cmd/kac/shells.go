package main

import (
	"fmt"
	"strings"
)

// bashFrame needs neither the bash-completion package nor a bash newer than macOS's 3.2.
const bashFrame = `# bash completion for kac
_kac() {
	local word=${COMP_WORDS[COMP_CWORD]} flag=${COMP_WORDS[COMP_CWORD - 1]}
	local flags='' valued='' first='' rest='' offer='' i line
	# bash splits --flag=value into three words.
	if [[ $word == = ]]; then
		word=''
	elif [[ $flag == = ]]; then
		flag=${COMP_WORDS[COMP_CWORD - 2]}
	fi
	case ${COMP_WORDS[1]} in
%s	esac
	if ((COMP_CWORD == 1)); then
		offer='%s'
	elif [[ -n $flag && " $valued " == *" $flag "* ]]; then
		case "${COMP_WORDS[1]} $flag" in
%s		esac
	elif [[ $word == -* ]]; then
		offer=$flags
	else
		offer=$first
		for ((i = 2; i < COMP_CWORD; i++)); do
			[[ " $first " == *" ${COMP_WORDS[i]} "* ]] && offer=$rest
		done
	fi
	COMPREPLY=()
	case $offer in
	-f | -d)
		# Without a match of ours, readline completes and quotes paths itself.
		if [[ $offer == -f ]]; then line=default; else line=dirnames; fi
		compopt -o "$line" 2>/dev/null ||
			while IFS= read -r line; do COMPREPLY+=("$line"); done < <(compgen "$offer" -- "$word")
		;;
	*) while IFS= read -r line; do COMPREPLY+=("$line"); done < <(compgen -W "$offer" -- "$word") ;;
	esac
	return 0
}
complete -F _kac kac
`

func bashScript(grammars []grammar) string {
	offer := func(c candidates) string { return c.spell("%s", "-f", "-d", "") }
	var names []string
	var byCommand, byFlag strings.Builder
	for _, g := range grammars {
		names = append(names, g.name)
		var flags, valued []string
		for _, o := range g.options {
			flags = append(flags, "--"+o.long)
			if !o.takesValue {
				continue
			}
			for _, spelling := range o.spellings() {
				valued = append(valued, spelling)
				if value := offer(o.value); value != "" {
					fmt.Fprintf(&byFlag, "\t\t'%s %s') offer='%s' ;;\n", g.name, spelling, value)
				}
			}
		}
		fmt.Fprintf(&byCommand, "\t%s) flags='%s' valued='%s' first='%s' rest='%s' ;;\n",
			g.name, strings.Join(flags, " "), strings.Join(valued, " "), offer(g.first), offer(g.rest))
	}
	return fmt.Sprintf(bashFrame, byCommand.String(), strings.Join(names, " "), byFlag.String())
}

const zshFrame = `#compdef kac
_kac() {
	if ((CURRENT == 2)); then
		local -a subcommands=(
%s		)
		_describe command subcommands
		return
	fi
	shift words
	((CURRENT--))
	case $words[1] in
%s	esac
}
if [[ $funcstack[1] == _kac ]]; then _kac "$@"; else compdef _kac kac; fi
`

func zshScript(grammars []grammar) string {
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	offer := func(c candidates) string { return c.spell("(%s)", "_files", "_files -/", " ") }
	inBrackets := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, ":", `\:`)
	var summaries, byCommand strings.Builder
	for _, g := range grammars {
		fmt.Fprintf(&summaries, "\t\t\t%s\n", quote(g.name+":"+g.summary))
		specs := []string{quote("1:argument:" + offer(g.first)), quote("*:argument:" + offer(g.rest))}
		for _, o := range g.options {
			for i, spelling := range o.spellings() {
				usage := "[" + inBrackets.Replace(o.usage) + "]"
				if o.takesValue {
					usage = []string{"=", "+"}[i] + usage + ":" + o.long + ":" + offer(o.value)
				}
				specs = append(specs, quote("*"+spelling+usage))
			}
		}
		fmt.Fprintf(&byCommand, "\t%s)\n\t\t_arguments \\\n\t\t\t%s\n\t\t;;\n", g.name, strings.Join(specs, " \\\n\t\t\t"))
	}
	return fmt.Sprintf(zshFrame, summaries.String(), byCommand.String())
}

const fishFrame = `# fish completion for kac
function __kac_command
    set -l words (commandline -opc)
    test "$words[2]" = $argv[1]
end
function __kac_given
    for word in (commandline -opc)[3..]
        contains -- $word $argv; and return
    end
    return 1
end
complete -c kac -f
`

func fishScript(grammars []grammar) string {
	quote := func(text string) string { return "'" + strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(text) + "'" }
	offer := func(c candidates) string {
		return c.spell("-f -a '%s'", "-F", "-f -a '(__fish_complete_directories)'", "-f")
	}
	var script strings.Builder
	script.WriteString(fishFrame)
	complete := func(condition, rule string) { fmt.Fprintf(&script, "complete -c kac -n '%s' %s\n", condition, rule) }
	for _, g := range grammars {
		complete("__fish_use_subcommand", "-a "+g.name+" -d "+quote(g.summary))
		within := "__kac_command " + g.name
		if g.first.words == nil {
			complete(within, offer(g.rest))
		} else {
			given := "__kac_given " + strings.Join(g.first.words, " ")
			complete(within+"; and not "+given, offer(g.first))
			complete(within+"; and "+given, offer(g.rest))
		}
		for _, o := range g.options {
			rule := "-l " + o.long
			if o.short != "" {
				rule += " -s " + o.short
			}
			if o.takesValue {
				rule += " -r " + offer(o.value)
			}
			complete(within, rule+" -d "+quote(o.usage))
		}
	}
	return script.String()
}

// spell picks a shell's way to offer the candidates. words is a format for their list.
func (c candidates) spell(words, files, folders, nothing string) string {
	switch {
	case c.words != nil:
		return fmt.Sprintf(words, strings.Join(c.words, " "))
	case c.files:
		return files
	case c.folders:
		return folders
	}
	return nothing
}
