if (args.space.width <= ${longest}) {
    ${name}_short(args, row, count);
    return;
}
