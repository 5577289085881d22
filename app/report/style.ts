/** The look of a report, which the console shares. System fonts only, and no inline styles. Paper is always light. */
export const STYLE = `
:root { color-scheme: light; --page: #f6f7f9; --card: #fff; --sunk: #f3f4f7; --line: #e3e6eb; --ink: #151a23; --soft: #5b6575;
  --accent: #3b50d6; --held: #0d7a48; --broken: #c62a35; --undecided: #9a5b00; --amber: #e9a21b;
  --s0: #3b50d6; --s1: #0b8f9c; --s2: #b03fb5; --s3: #c4620d; --s4: #5b6575;
  --mono: ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace }
@media screen and (prefers-color-scheme: dark) {
  :root { color-scheme: dark; --page: #0d1016; --card: #151922; --sunk: #1c212c; --line: #282f3c; --ink: #e8ebf1; --soft: #98a2b3;
    --accent: #93a2ff; --held: #4ccb8d; --broken: #ff7f86; --undecided: #edb54e;
    --s0: #8b9bff; --s1: #3cc8d4; --s2: #e08ae4; --s3: #f5a05a; --s4: #98a2b3 }
}
.held { --tone: var(--held); --tint: var(--held) } .broken { --tone: var(--broken); --tint: var(--broken) }
.undecided { --tone: var(--undecided); --tint: var(--amber) } .neutral { --tone: var(--accent); --tint: var(--accent) }
.s0 { --tone: var(--s0) } .s1 { --tone: var(--s1) } .s2 { --tone: var(--s2) } .s3 { --tone: var(--s3) } .s4 { --tone: var(--s4) }

* { box-sizing: border-box; margin: 0; min-width: 0 }
body { background: var(--page); color: var(--ink); font: 14px/1.5 Inter, system-ui, -apple-system, "Segoe UI", sans-serif;
  overflow-wrap: break-word; print-color-adjust: exact }
main { max-width: 1120px; margin: 0 auto; padding: 32px 24px 64px }
main, .stack { display: flex; flex-direction: column; gap: 16px }
h1 { font-size: 26px; line-height: 1.2; font-weight: 650; letter-spacing: -.02em }
h2 { font-size: 14px; font-weight: 600 }
b { font-weight: 600 }
a { color: var(--accent); text-decoration: none } a:hover { text-decoration: underline }
code, pre { font: 12.5px/1.55 var(--mono) }
pre { background: var(--sunk); border-radius: 8px; padding: 12px 14px; max-height: 480px; overflow: auto; white-space: pre-wrap }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px }
.title { display: flex; flex-wrap: wrap; gap: 12px 24px; align-items: end; justify-content: space-between; margin-bottom: 4px }
.title p, .soft { color: var(--soft) } .title h1 + p { margin-top: 6px }
.eyebrow { font-size: 13px; font-weight: 500; margin-bottom: 6px }

.card, .hero { background: var(--card); border: 1px solid var(--line); border-radius: 12px; padding: 18px 20px }
.card > * + * { margin-top: 12px }
details.card:has(+ details.card) { border-radius: 12px 12px 0 0 } details.card + details.card { margin-top: -17px; border-top-left-radius: 0; border-top-right-radius: 0 }
details.card { padding-block: 12px } summary { cursor: pointer } summary h2 { display: inline; margin-left: 4px }
.hero, .alert { background: color-mix(in srgb, var(--tint) 7%, var(--card)); border-color: color-mix(in srgb, var(--tint) 34%, var(--card)) }
.hero { display: flex; gap: 16px; padding: 20px } .hero > div { flex: 1 }
.hero > .icon { width: 32px; height: 32px }
.hero h2 { font-size: 20px; line-height: 32px; letter-spacing: -.01em } .hero h2, .alert h2 { color: var(--tone) }
.hero p { font-size: 16px; max-width: 88ch } .hero pre { margin-top: 12px }
.pair { display: flex; flex-wrap: wrap; gap: 16px } .pair > * { flex: 1 1 420px } .pair:empty { display: none }
.icon { width: 18px; height: 18px; flex: none; display: block }
.icon circle { fill: var(--tone) }
.icon path { fill: none; stroke: var(--card); stroke-width: 2; stroke-linecap: round; stroke-linejoin: round }
.icon.neutral path { stroke-width: 7 }
.badge { display: inline-block; padding: 2px 9px; border-radius: 99px; font-size: 12px; font-weight: 600; white-space: nowrap;
  color: var(--tone); background: color-mix(in srgb, var(--tint) 13%, transparent) }

.facts > div { display: grid; grid-template-columns: minmax(84px, min(26%, 190px)) 1fr; gap: 16px; padding: 4px 0 }
dt { color: var(--soft) } dd, td, .checks p, .notes li { white-space: pre-line }
dd code { font-size: 12px }
.notes { padding-left: 18px } .notes li + li, .notes pre { margin-top: 6px } .notes code { display: inline-block; max-width: 100%; color: var(--soft); font-size: 11.5px }
.checks { list-style: none; padding: 0 }
.checks li { display: flex; flex-wrap: wrap; gap: 4px 12px; padding: 10px 0; border-top: 1px solid var(--line) }
.checks li:last-child { padding-bottom: 0 } .checks .icon { margin-top: 2px } .checks div { flex: 1 } .checks p { color: var(--soft) }

.scroll { overflow-x: auto }
table { width: 100%; border-collapse: collapse }
th { text-align: left; font-size: 12px; font-weight: 500; color: var(--soft); white-space: nowrap }
th, td { padding: 8px 16px 8px 0; vertical-align: top } th:last-child, td:last-child { padding-right: 0 }
tbody tr { border-top: 1px solid var(--line) } td > span { display: block; max-width: 70ch }
.status { width: 30px; padding: 10px 12px 0 0 }

svg { overflow: visible } svg text { fill: var(--soft); font-size: 11px; font-variant-numeric: tabular-nums }
.card > .chart { margin-top: 2px }
.chart { color: var(--soft); font-size: 12px }
.chart > svg { display: block; width: calc(100% - 48px); height: 156px; margin: 16px 8px 32px 40px; text-anchor: middle }
.chart .y { text-anchor: end; dominant-baseline: central }
.chart path { fill: none; stroke: var(--tone); stroke-width: 2; stroke-linejoin: round; stroke-linecap: round; vector-effect: non-scaling-stroke }
.chart circle, .interval circle { fill: var(--tone) }
line.grid { stroke: var(--line) } line.limit { stroke: var(--broken); stroke-dasharray: 4 4 } rect.span { fill: var(--amber); opacity: .15 }
line.noise { stroke: var(--tone); stroke-width: 9; stroke-linecap: round; opacity: .28 }
.key { display: flex; gap: 16px; justify-content: space-between } .key > span { flex: none; max-width: 45%; text-align: right }
.legend { display: flex; flex-wrap: wrap; gap: 2px 14px; list-style: none; padding: 0 }
.legend li::before { content: ""; display: inline-block; width: 12px; margin-right: 5px; vertical-align: middle; border-top: 2px solid var(--tone) }
.legend .limit::before { border-top: 2px dotted var(--broken) } .legend .span::before { border-top: 10px solid var(--amber); opacity: .35 }
.interval { width: 240px; height: 44px; overflow: hidden }
.interval .track { stroke: var(--line); stroke-width: 2 } .interval .mark { stroke: var(--ink); stroke-width: 1.5 }
.interval .range { stroke: var(--tone); stroke-width: 8; stroke-linecap: round; opacity: .35 }
.interval .value { fill: var(--tone); font-weight: 600 }

@media screen and (max-width: 640px) {
  main { padding: 20px 14px 48px } h1 { font-size: 22px } .card, .hero { padding: 16px } .hero { gap: 12px } .hero p { font-size: 15px }
  .interval { width: 100%; padding-left: 30px }
  thead, td:has(> span:empty) { display: none } table, tbody { display: block }
  tr { display: flex; flex-wrap: wrap; gap: 6px 18px; padding: 10px 0 } td { padding: 0 }
  td[data-label]::before { content: attr(data-label); color: var(--soft); font-size: 11.5px }
  .status { width: 18px; padding: 2px 0 0; margin-right: -10px } .status + td { width: calc(100% - 30px); font-weight: 600 } .status + td[data-label]::before { content: none }
}
@media print {
  body { background: none; font-size: 12px } main { padding: 0 } pre { max-height: none } .pair > * { flex-basis: 300px }
  .hero, .pair > *, .checks li, tr { break-inside: avoid } h2 { break-after: avoid }
  details::details-content { content-visibility: visible }
}
`;
