const Part left = parts[${part}];
Part item = none();
${element}
parts[${part}] = ${joined};
