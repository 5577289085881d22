import { STYLE } from "../report/style.ts";

export const CONSOLE_STYLE = `${STYLE}
:root { --stop: #c62a35; --action: #3b50d6 }
.top { position: sticky; top: 0; z-index: 1; background: var(--card); border-bottom: 1px solid var(--line) }
.top > div { max-width: 1120px; margin: 0 auto; padding: 0 24px; display: flex; align-items: center; gap: 0 14px }
.brand { display: flex; align-items: center; gap: 9px; height: 56px; color: var(--ink); font-size: 16px; font-weight: 650; letter-spacing: -.02em; flex: none }
.brand:hover, nav a:hover { text-decoration: none; color: var(--ink) } .brand svg { width: 26px; height: 26px }
nav { display: flex; gap: 22px; margin: 0 auto 0 18px; align-self: stretch; flex: none }
nav a { display: flex; align-items: center; color: var(--soft); font-weight: 500 }
nav a[aria-current] { color: var(--ink); box-shadow: 0 -2px 0 var(--accent) inset }
.who { color: var(--soft); white-space: nowrap; overflow: hidden; text-overflow: ellipsis } .who b { color: var(--ink); font-weight: 500 }
.top form, .top button { flex: none }

button, .button, input, select { font: inherit; color: var(--ink); background: var(--card); border: 1px solid var(--line); border-radius: 8px; padding: 7px 14px }
button, .button { display: inline-block; font-weight: 550; cursor: pointer; white-space: nowrap }
button:hover, .button:hover { text-decoration: none; filter: brightness(.95) }
input, select { width: 100%; padding: 8px 12px; border-color: color-mix(in srgb, var(--soft) 45%, var(--card)) }
.primary, .danger { color: #fff; border-color: transparent } .primary { background: var(--action) } .danger { background: var(--stop) }
.link { border: 0; padding: 0; background: none; color: var(--soft); font-weight: 400 } .link:hover { text-decoration: underline }
input:focus-visible, select:focus-visible { outline-offset: -1px }
label { display: block; font-weight: 500 } label > input, label > select { margin-top: 5px; font-weight: 400 }
.actions { display: flex; flex-wrap: wrap; gap: 8px; align-items: center }
.fields { display: flex; flex-wrap: wrap; gap: 12px; align-items: end } .fields label { flex: 1 1 120px } .fields .long { flex-basis: 280px }
.card.fields > * { margin-top: 0 } .fields button { padding-block: 8px }
[popover] { margin: 12vh auto auto; width: min(440px, 92vw); color: inherit; box-shadow: 0 24px 64px #0004 }
[popover]::backdrop { background: #0b0e1480 } [popover] h2 { font-size: 18px }

.banner { background: var(--stop); color: #fff }
.banner > div { max-width: 1120px; margin: 0 auto; padding: 10px 24px; display: flex; flex-wrap: wrap; gap: 8px 16px; align-items: center; justify-content: space-between }
.banner a { color: inherit; text-decoration: underline } .banner p { flex: 1 1 240px }
.gate { max-width: 420px; padding-top: 14vh } .gate .brand { justify-content: center; font-size: 20px } .gate .card { padding: 28px }
.problem { color: var(--broken) }
.empty { text-align: center; padding: 48px 20px } .empty h2 { font-size: 17px } .empty p { color: var(--soft) } .empty pre { display: inline-block; text-align: left }

.split { display: grid; grid-template-columns: 1fr 360px; gap: 16px; align-items: start }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); gap: 16px }
.tiles div { padding: 14px 20px } .tiles dt { font-size: 12.5px } .tiles .card > dd { margin: 0; font-size: 20px; font-weight: 600; letter-spacing: -.01em }
.tiles span { color: var(--tone) }
.steps { padding-left: 22px } .steps li { white-space: pre-wrap; padding-left: 4px } .steps li + li { margin-top: 8px } .steps ::marker { color: var(--soft) }
.steps code { padding: 2px 3px; border-radius: 4px; background: var(--sunk) } .narrow > * { flex-basis: 300px }
.phrase { display: block; padding: 9px 12px; border-radius: 8px; background: var(--sunk); white-space: pre-wrap }
.diff { padding: 0; max-height: none } .diff > * { display: block; padding: 3px 14px 3px 30px; text-indent: -2ch; text-decoration: none }
.diff .held, .diff .broken { background: color-mix(in srgb, var(--tone) 14%, transparent) }
.rows { list-style: none; padding: 0 }
.rows li { display: flex; flex-wrap: wrap; gap: 6px 16px; align-items: center; padding: 12px 0; border-top: 1px solid var(--line) }
.rows li:last-child { padding-bottom: 0 } .rows li > div { flex: 1 1 260px } .rows p { color: var(--soft) }
.name { color: var(--ink); font-weight: 600 } time, .tight { white-space: nowrap } time { color: var(--soft) }
.rows .end { flex: 0 0 auto; min-width: 124px; text-align: right; font-size: 12.5px } .rows .end time { display: block; margin-top: 2px }
.strip { display: flex; gap: 3px } .strip a { width: 8px; height: 22px; border-radius: 2px; background: var(--tone, var(--line)) }
.strip .undecided { background: var(--amber) } .strip .held { height: 12px; margin-top: 10px }
.detail { display: inline-block; max-width: 100%; margin-right: 10px } .ledger { font-size: 13px }
.kind { margin-left: 4px; color: var(--soft); font-size: 12.5px } .lead { font-size: 16px }
.hero .clock { margin-top: 6px; font-size: 12.5px; color: var(--soft) }
.story { list-style: none; padding: 0 } .story li { display: grid; grid-template-columns: 64px 1fr; gap: 12px; padding: 3px 0 }
details:not(.card) > summary { color: var(--soft) } details:not(.card) > summary + * { margin-top: 10px }
.aside .rows li { gap: 4px 10px } .aside .rows li > div { flex-basis: 150px }
progress { display: block; width: 100%; height: 6px; margin-top: 14px; appearance: none; border: 0; border-radius: 3px; overflow: hidden; background: var(--line) }
progress::-webkit-progress-bar { background: var(--line) } progress::-webkit-progress-value { background: var(--tone) } progress::-moz-progress-bar { background: var(--tone) }
@media (prefers-reduced-motion: no-preference) { .live .hero > .icon { animation: pulse 1s infinite alternate } }
@keyframes pulse { to { opacity: .45 } }

@media (max-width: 900px) { .split { grid-template-columns: 1fr } .who { display: none } }
@media (max-width: 700px) {
  .top > div { flex-wrap: wrap; padding: 0 14px } .top .brand { margin-right: auto; height: 50px } .banner > div { padding: 10px 14px }
  nav { order: 1; width: 100%; height: 38px; margin: 0; gap: 0; justify-content: space-between }
  input, select { font-size: 16px } .tiles { gap: 10px } .tiles div { padding: 12px 16px }
  .rows li > div { flex-basis: 100% } .rows .end { flex: 1; text-align: left } .strip { order: 1 }
  .rows .end time { display: inline; margin-left: 8px }
}
@media print { .top, form, .actions { display: none } }
`;
