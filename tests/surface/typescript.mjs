// Prints the exports of the TypeScript client's entry points, with their members and the types that those name.

import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

const folder = new URL("../../clients/js/", import.meta.url);
const require = createRequire(folder);
const ts = require("typescript");

const entries = Object.entries(require("./package.json").exports).map(([name, files]) => ({
    name: name.replace(".", "tumble-client"),
    file: fileURLToPath(new URL(files["tumble-source"], folder)),
}));
const program = ts.createProgram(
    entries.map(({ file }) => file),
    { module: ts.ModuleKind.NodeNext, noLib: true, types: [] },
);
const checker = program.getTypeChecker();
const printer = ts.createPrinter({ removeComments: true });
const described = new Set();

const declarationOf = (symbol) =>
    (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol).declarations?.[0];

// The generated messages follow from the schema.
const isHandWritten = (node) => /\/js\/src\/\w+\.ts$/.test(node.getSourceFile().fileName);

const isPublic = (member) =>
    !(member.name && ts.isPrivateIdentifier(member.name)) &&
    !(ts.getCombinedModifierFlags(member) & ts.ModifierFlags.NonPublicAccessibilityModifier) &&
    !ts.getJSDocTags(member).some((tag) => tag.tagName.text === "internal");

function print(node) {
    const text = printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile());
    return text.replace(/\s+/g, " ").replace(/^export |;$/g, "");
}

function describeTypesIn(node) {
    if (ts.isTypeReferenceNode(node) || ts.isExpressionWithTypeArguments(node)) {
        const symbol = checker.getSymbolAtLocation(node.typeName ?? node.expression);
        const declaration = symbol && declarationOf(symbol);
        if (declaration && !ts.isTypeParameterDeclaration(declaration)) {
            describe(declaration);
        }
    }
    ts.forEachChild(node, (child) => (child === node.body ? undefined : describeTypesIn(child)));
}

function parameter(node) {
    const type = node.type ? print(node.type) : typeof JSON.parse(node.initializer.getText());
    return `${node.dotDotDotToken ? "..." : ""}${type}${node.initializer || node.questionToken ? "?" : ""}`;
}

// A caller sees neither the names of parameters nor whether a promise comes from `async`.
function signature(node) {
    describeTypesIn(node);
    if (ts.isGetAccessor(node)) {
        return `readonly ${print(node.name)}: ${print(node.type)}`;
    }
    if (!node.parameters) {
        return print(node);
    }
    const name = node.name ? print(node.name) : "constructor";
    const isStatic = ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Static;
    const result = node.type ? `: ${print(node.type)}` : "";
    return `${isStatic ? "static " : ""}${name}(${node.parameters.map(parameter).join(", ")})${result}`;
}

function describe(declaration) {
    if (!isHandWritten(declaration) || described.has(declaration)) {
        return;
    }
    described.add(declaration);
    const name = declaration.name.text;
    const members = declaration.members ?? [];
    const properties = members
        .filter(ts.isConstructorDeclaration)
        .flatMap((made) => made.parameters.filter((one) => ts.isParameterPropertyDeclaration(one, made)));
    const parts = [...(declaration.heritageClauses ?? []), ...[...members, ...properties].filter(isPublic)];
    for (const part of declaration.members ? parts : [declaration]) {
        console.log(`${name}: ${signature(part).trim()}`);
    }
}

for (const { name, file } of entries) {
    for (const symbol of checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)))) {
        const declaration = declarationOf(symbol);
        const origin = isHandWritten(declaration) ? "" : `, the schema's ${declaration.name.text}`;
        console.log(`${name} exports ${symbol.name}${origin}`);
        describe(declaration);
    }
}
