package mathml

import (
	"strings"
	"unicode/utf8"
)

// commands has the TeX for each character that is not written as itself.
var commands = byCharacter(`
	α\alpha β\beta γ\gamma δ\delta ϵ\epsilon ε\varepsilon ζ\zeta η\eta θ\theta ϑ\vartheta ι\iota κ\kappa ϰ\varkappa λ\lambda
	μ\mu µ\mu ν\nu ξ\xi π\pi ϖ\varpi ρ\rho ϱ\varrho σ\sigma ς\varsigma τ\tau υ\upsilon ϕ\phi φ\varphi χ\chi ψ\psi ω\omega
	Γ\Gamma Δ\Delta ∆\Delta Θ\Theta Λ\Lambda Ξ\Xi Π\Pi Σ\Sigma Υ\Upsilon Φ\Phi Ψ\Psi Ω\Omega

	−- ‐- –- ∗* ⁄/ ∕/ ∶: ′' ″'' ‴''' ±\pm ∓\mp ×\times ÷\div ⋅\cdot ·\cdot ∘\circ ∙\bullet •\bullet ⋆\star ⋄\diamond
	∩\cap ∪\cup ⊎\uplus ⊓\sqcap ⊔\sqcup ∧\wedge ∨\vee ∖\setminus ≀\wr ⊕\oplus ⊖\ominus ⊗\otimes ⊘\oslash ⊙\odot
	†\dagger ‡\ddagger ⋉\ltimes ⋊\rtimes ⨿\amalg ◃\triangleleft ▹\triangleright

	≠\neq ≤\leq ≥\geq ⩽\leqslant ⩾\geqslant ≪\ll ≫\gg ≮\nless ≯\ngtr ≰\nleq ≱\ngeq ≲\lesssim ≳\gtrsim ≡\equiv ≢\not\equiv
	∼\sim ≁\nsim ≃\simeq ≈\approx ≅\cong ≍\asymp ≐\doteq ≔:= ≜\triangleq ∝\propto ≺\prec ≻\succ ⪯\preceq ⪰\succeq
	∈\in ∉\notin ∋\ni ⊂\subset ⊃\supset ⊆\subseteq ⊇\supseteq ⊊\subsetneq ⊋\supsetneq ⊈\nsubseteq ⊑\sqsubseteq ⊒\sqsupseteq
	⊢\vdash ⊣\dashv ⊨\models ⊥\perp ⟂\perp ∣\mid ∤\nmid ∥\parallel ∦\nparallel ⋈\bowtie ⊲\vartriangleleft ⊴\trianglelefteq

	←\leftarrow →\rightarrow ↑\uparrow ↓\downarrow ↔\leftrightarrow ↕\updownarrow ⇐\Leftarrow ⇒\Rightarrow ⇑\Uparrow
	⇓\Downarrow ⇔\Leftrightarrow ⟵\longleftarrow ⟶\longrightarrow ⟷\longleftrightarrow ⟸\Longleftarrow ⟹\Longrightarrow
	⟺\Longleftrightarrow ↦\mapsto ⟼\longmapsto ↩\hookleftarrow ↪\hookrightarrow ↗\nearrow ↘\searrow ↙\swarrow ↖\nwarrow
	⇀\rightharpoonup ⇌\rightleftharpoons ↠\twoheadrightarrow ⇝\rightsquigarrow

	∑\sum ∏\prod ∐\coprod ∫\int ∬\iint ∭\iiint ∮\oint ⋂\bigcap ⋃\bigcup ⋀\bigwedge ⋁\bigvee ⨀\bigodot ⨁\bigoplus
	⨂\bigotimes ⨄\biguplus ⨆\bigsqcup

	∞\infty ∂\partial ∇\nabla ∀\forall ∃\exists ∄\nexists ¬\neg ∅\emptyset ℵ\aleph ℏ\hbar ℓ\ell ℘\wp ℜ\Re ℑ\Im ı\imath ȷ\jmath
	⊤\top ∠\angle △\triangle □\square ◻\square ■\blacksquare ◊\lozenge √\surd ♭\flat ♮\natural ♯\sharp ∴\therefore ∵\because
	…\ldots ⋯\cdots ⋮\vdots ⋱\ddots °{}^{\circ} ⅆd ⅇe ⅈi

	⟨\langle ⟩\rangle ⌊\lfloor ⌋\rfloor ⌈\lceil ⌉\rceil ‖\| {\{ }\} \\backslash
	$\$ %\% &\& #\# _\_ ^\hat{} ~\sim` + " \u2329\\langle \u232a\\rangle \u3008\\langle \u3009\\rangle \u2126\\Omega" +
	" \ue020\\not") // KaTeX's own character for the stroke through a sign

// overAccents and underAccents have the commands that put a character over and under a formula.
var (
	overAccents = byCharacter(`^\hat ˆ\hat ~\tilde ˜\tilde ∼\tilde ¯\bar ˉ\bar ‾\overline ―\overline –\overline _\overline ˙\dot .\dot
		¨\ddot →\vec ←\overleftarrow ↔\overleftrightarrow ˇ\check ˘\breve ´\acute ˊ\acute ˋ\grave ˚\mathring ⏞\overbrace ︷\overbrace` +
		" `\\grave \u0300\\grave \u0301\\acute \u0302\\hat \u0303\\tilde \u0304\\bar \u0305\\overline \u0306\\breve" +
		" \u0307\\dot \u0308\\ddot \u030c\\check \u20d7\\vec")
	underAccents = byCharacter(`_\underline ¯\underline ‾\underline ―\underline –\underline ⏟\underbrace ︸\underbrace` +
		" \u0332\\underline")
)

// wideAccents has the forms of accents that stretch over several signs.
var wideAccents = map[string]string{`\hat`: `\widehat`, `\tilde`: `\widetilde`, `\bar`: `\overline`, `\vec`: `\overrightarrow`}

// fonts has the command for each mathvariant but the italic and the upright.
var fonts = map[string]string{
	"bold": `\mathbf`, "bold-italic": `\boldsymbol`, "double-struck": `\mathbb`, "script": `\mathcal`, "bold-script": `\mathcal`,
	"fraktur": `\mathfrak`, "bold-fraktur": `\mathfrak`, "sans-serif": `\mathsf`, "bold-sans-serif": `\mathsf`, "monospace": `\mathtt`,
}

// functions are the names that are commands of their own.
var functions = setOf(`arccos arcsin arctan arg cos cosh cot coth csc deg det dim exp gcd hom inf ker lg lim liminf limsup ln log
	max min Pr sec sin sinh sup tan tanh`)

// takesLimits has the operators whose scripts TeX itself puts over and under them.
var takesLimits = setOf(`\sum \prod \coprod \int \iint \iiint \oint \bigcap \bigcup \bigwedge \bigvee \bigodot \bigoplus \bigotimes
	\biguplus \bigsqcup \det \gcd \inf \lim \liminf \limsup \max \min \Pr \sup`)

// IsCommand reports whether name, with its backslash, is the command for a symbol or a function.
func IsCommand(name string) bool {
	return symbolCommands[name] || functions[strings.TrimPrefix(name, `\`)]
}

var symbolCommands = func() map[string]bool {
	names := map[string]bool{}
	for _, command := range commands {
		names[command] = true
	}
	return names
}()

// byCharacter reads a table in which each field is a character and then its TeX.
func byCharacter(table string) map[rune]string {
	entries := map[rune]string{}
	for field := range strings.FieldsSeq(table) {
		r, size := utf8.DecodeRuneInString(field)
		entries[r] = field[size:]
	}
	return entries
}

func setOf(names string) map[string]bool {
	set := map[string]bool{}
	for name := range strings.FieldsSeq(names) {
		set[name] = true
	}
	return set
}
