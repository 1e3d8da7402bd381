/** What a bad client sends to the agent, over `count` connections. */
export interface Nuisance {
  count: number;
  /** Each connection takes the next. `#` stands for the connection's number. */
  texts: (string | [piece: string, times: number])[][];
  /** How many connections are open at a time. */
  atOnce?: number;
  /** It keeps its connections open until its input ends. */
  holds?: boolean;
}

/** Runs inside the world, as text. Prints how often each answer came. */
export async function misbehave(): Promise<void> {
  const { connect } = process.getBuiltinModule('node:net');
  const { readFileSync } = process.getBuiltinModule('node:fs');
  const [socket, file] = process.argv.slice(-2) as [string, string];
  const { count, texts, atOnce = count, holds } = JSON.parse(readFileSync(file, 'utf8')) as Nuisance;
  const blownUp = texts.map((parts) =>
    parts.map((part) => (typeof part === 'string' ? part : Buffer.from(part[0].repeat(part[1])))),
  );
  const answers: Record<string, number> = {};
  let next = 0;

  const converse = (index: number) =>
    new Promise<string>((settle) => {
      const connection = connect(socket);
      let reply = '';
      connection.on('error', ({ code }: NodeJS.ErrnoException) => code === 'EAGAIN' && settle('again'));
      connection.on('close', () => settle('hung up'));
      connection.on('data', (chunk) => {
        if (!(reply += chunk).includes('\n')) return;
        const answer = /^\{"(?:(result|notice|cards)"|error":\{"code":"(\w+))/.exec(reply);
        settle(answer?.[1] ?? answer?.[2] ?? reply.slice(0, 100));
        if (!holds) connection.destroy();
      });
      const parts = blownUp[index % blownUp.length]!;
      for (const part of parts) connection.write(typeof part === 'string' ? part.replaceAll('#', `${index}`) : part);
      if (holds && !String(parts.at(-1)).endsWith('\n')) connection.write('', (error) => !error && settle('stalled'));
    });

  const work = async (): Promise<void> => {
    for (let index; (index = next++) < count;) {
      let answer;
      while ((answer = await converse(index)) === 'again') await new Promise((resolve) => setTimeout(resolve, 5));
      answers[answer] = (answers[answer] ?? 0) + 1;
    }
  };
  await Promise.all(Array.from({ length: atOnce }, work));
  console.log(JSON.stringify(answers));
  process.stdin.resume().on('end', () => process.exit());
}
