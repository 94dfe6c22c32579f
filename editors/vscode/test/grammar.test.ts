import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { test } from "node:test";
import { OnigScanner, OnigString, loadWASM } from "vscode-oniguruma";
import { INITIAL, type IOnigLib, type IRawGrammar, Registry, parseRawGrammar } from "vscode-textmate";

const GRAMMAR = "cec.tmLanguage.json";
const PROJECT = "../..";

async function oniguruma(): Promise<IOnigLib> {
  await loadWASM(readFileSync("node_modules/vscode-oniguruma/release/onig.wasm"));
  return {
    createOnigScanner: (patterns) => new OnigScanner(patterns),
    createOnigString: (text) => new OnigString(text),
  };
}

const registry = new Registry({
  onigLib: oniguruma(),
  loadGrammar: async (): Promise<IRawGrammar> => parseRawGrammar(readFileSync(GRAMMAR, "utf8"), GRAMMAR),
});

/** Each token that is not blank, with its innermost scope. */
async function tokens(text: string): Promise<[string, string][]> {
  const grammar = await registry.loadGrammar("source.cec");
  assert(grammar);
  let state = INITIAL;
  return text.split("\n").flatMap((line) => {
    const result = grammar.tokenizeLine(line, state);
    state = result.ruleStack;
    return result.tokens
      .map(({ startIndex, endIndex, scopes }): [string, string] => [
        line.slice(startIndex, endIndex).trim(),
        scopes[scopes.length - 1].replace(/\.cec$/, ""),
      ])
      .filter(([token]) => token !== "");
  });
}

async function scopeOf(token: string, text: string): Promise<string | undefined> {
  return (await tokens(text)).find(([found]) => found === token)?.[1];
}

test("each kind of token has its scope", async () => {
  for (const [token, text, scope] of [
    ["@equals", "@equals Bag @as @this == @other;", "keyword.control.section"],
    ["@this", "@equals Bag @as @this == @other;", "variable.language"],
    ["book", "procedure book({:fresh} id: Seat)", "entity.name.function"],
    [":fresh", "procedure book({:fresh} id: Seat)", "entity.other.attribute-name"],
    ['"sum"', 'function {:builtin "sum"} total(m: Bag): int;', "string.quoted.double"],
    ["Seat", "type Seat;", "entity.name.type"],
    ["datatype", "datatype Tide { Ebb, Flood }", "storage.type"],
    ["Tide", "datatype Tide { Ebb, Flood }", "entity.name.type"],
    ["is", "tides[port] is Ebb", "keyword.operator"],
    ["is", "var is: int;", "variable.other"],
    ["->", "berth->depth", "keyword.operator"],
    ["<==>", "a <==> b", "keyword.operator"],
    ["1.5e3", "x1 < 1.5e3", "constant.numeric"],
    ["let", "    let next = n + 1;", "keyword.control"],
    ["/// Takes a seat.", "/// Takes a seat.", "comment.line.documentation"],
  ]) {
    assert.equal(await scopeOf(token, text), scope, `${token} in ${text}`);
  }
});

test("a name may look like a keyword", async () => {
  for (const name of ["old'", "iffy", "intérêt", "\\type", "x1", "given"]) {
    assert.equal(await scopeOf(name, `requires ${name} > 0;`), "variable.other", name);
  }
});

test("block comments nest and span lines", async () => {
  const text = "/* a /* b */\nvar\n*/ const";
  assert.equal(await scopeOf("var", text), "comment.block");
  assert.equal(await scopeOf("const", text), "storage.type");
});

test("every keyword is coloured", async () => {
  const list = /KEYWORDS.*= &\[([^\]]*)\]/.exec(readFileSync(`${PROJECT}/src/spec/operators.rs`, "utf8"));
  const keywords = list?.[1].match(/\w+/g);
  assert(keywords);
  for (const keyword of keywords) {
    assert.match((await scopeOf(keyword, keyword)) ?? "", /^(keyword|storage|support|constant)\./, keyword);
  }
});

test("only punctuation is left without a scope in the project's specs and libraries", async () => {
  for (const folder of [`${PROJECT}/specifications`, `${PROJECT}/libraries`]) {
    for (const file of readdirSync(folder).filter((name) => name.endsWith(".spec"))) {
      const all = await tokens(readFileSync(`${folder}/${file}`, "utf8"));
      const plain = all.filter(([token, scope]) => scope === "source" && /[^\s()[\]{},;:]/.test(token));
      assert.deepEqual(plain, [], file);
    }
  }
});
