# What the rules know of each language. Words are between spaces; `_` joins a phrase.
# A language that is not here still gets the rules on numbers, names, overlap and loops.
#
# function:  words that carry no fact
# asking:    words that a question may add, since they only say what sort of thing it asks for
# asks_whether: words that begin a question of yes or no
# asks_in_general: words that begin a question, and say nothing of the kind of answer
# explains:  openings of a clause or a sentence that only explains what came before
# negation:  words that turn a statement round
# declining: what a reply that declines has in one sentence. Where it is not given, a negation does
# backward:  words that lean on the sentence before
# conditional: openings of a sentence that holds only under what was said before
# recalls:   words that take up what was said before, wherever they stand in a sentence
# adds:      words by which a sentence adds to the one before
# follows:   words that tell what follows from something
# supposes:  openings that set a scene, in which the sentences after them hold
# starts_anew: openings of a sentence that says itself what it is for
# announces: words by which a sentence leaves it to the next to say which
# signpost:  what a sentence has that only guides the reader through the document
# numbered:  a thing with its number, which tells it from others and is no amount
# pronouns:  words that stand for something said before; `demonstratives` are those that point at it
# choice:    the word for "or"
# joins:     words that begin a clause
# splits:    words before which a long clause may be cut in two
# source:    phrases that point at the document instead of naming a subject
# layout:    phrases that do so in a question, though an answer may use them of itself
# modal:     words with which an answer keeps a hedge
# limit:     words that narrow a statement
# elsewhere: phrases that point up or down the page, and so fit no row even if the source has them
# connective: openings that tie a sentence to the one before, and that an answer does without
# contrary:  beginnings of words with which an answer keeps a negation
# hedge:     beginnings of words that mark a plan, a claim or a guess
# condition: words that begin a condition
# warning:   labels of a warning
# note:      labels of any other aside
# harm:      beginnings of phrases that speak of lasting harm, and so warn with no label
# how-to, why, what-if, comparison, troubleshooting: what a text says that can answer that type of question.
#            Where they are not given, the teacher decides
# numbers:   one to twelve, in order
# appendix:  headings of sections that hold no facts
English:
  function: >-
    a an the and or but if as of in on at to for from by with about into onto over under between among through during
    before after above below up down out off than then so such that this these those there here it its they them their
    theirs he him his she her we us our you your i me my one ones is are was were be been being am do does did done
    doing have has had having can could may might must shall should will would what which who whom whose when where why
    how many much long often far some any each every all both either other another more most less least also too very
    only just not no nor never yes s t while because since until per via within across upon however although though
    according called known named name kind type happen happens happened
  asking: >-
    year month day date time number amount percentage part place country city region area person people thing way
    use need take include list step command mean stand example reason cause purpose result locate base
    role effect goal function consist refer describe provide make get run main specific
  asks_whether: is are was were do does did can could may must should will would has have
  asks_in_general: what how(?!_(?:many|much|long|often|far))
  explains: for_example for_instance e\.g that_is in_other_words notably such_as such_that like to which so regardless especially
  negation: not no never none neither nor cannot without unless except n't
  declining: >-
    \b(?:i|we|our|sorry|unfortunately)\b.*(?:n't|\b(?:not|no|cannot|unable|outside|beyond))
    (?:n't|\b(?:not|outside|beyond))\b.*\b(?:i|my|we|our)
  backward: >-
    \bit(?!(?:'s|_is)_(?:\w+_)?(?:(?:im)?possible|(?:un)?safe|common|important|necessary|recommended|best|better|easy|useful)_(?:to|for|that))
    its they their them this these those he his she her such both there(?!_(?:is|are|was|were|has|have)) however also additionally
    furthermore moreover therefore thus hence instead otherwise then next together another other others similarly
    consequently nevertheless meanwhile likewise the_latter the_former of_these one_of_these in_addition for_example
    for_instance on_the_other_hand as_a_result in_contrast by_contrast the_two the_same
    alternatively alternately if_so \w+_this \w+_these to_\w+_(?:this|that|so)
  conditional: >-
    (?:in|for)_(?:this|that|these|those|such|such_a|either)_(?:use_)?(?:case|situation|mode|way|reason)s? in_(?:this|the)_example
    otherwise if_so if_not(?=,) to_do_(?:this|that|so) (?:if|when|after|once)_(?:that|this|desired|needed|necessary) then or
    as_an_example
  recalls: >-
    ^(?:and|but|so|that|especially|in_particular|afterwards?|as_such|similarly|likewise|alternatively|once)
    thus hence therefore consequently them this these those the_other the_above aforementioned the_latter the_former
    (?:of|in|on|use|for|to|with|then)_that that(?=[.,]|_(?:because|by|with)\b) such(?!_(?:as|that)) thereafter doing_so
  adds: also even(?!_(?:if|when|though)) (?<!,_)then instead(?!_of) though(?=[,.]) however as_well(?!_as) too(?=\.)
  follows: will would
  supposes: suppose imagine assume assuming say let's let_us consider
  starts_anew: to in_order_to by_default use you_can
  announces: several various certain a_number_of a_few different(?!_from) as_follows
  signpost: >-
    ^(?:please_)?(?:see|refer_to|take_a_look_at)_.{0,80}\b(?:above|below|documentation|section|chapter|page|figure|table)
    ^(?:please_)?(?:see|consult|refer_to|read)_.{0,80}for_(?:\w+_){0,2}(?:details|information|examples?)
    ^(?:for_)?(?:\w+_){0,2}(?:details|information|examples?)\b.*\b(?:see|consult|refer_to|read|be_found)
    ^(?:in_)?(?:this|the_(?:next|following))_(?:guide|page|section|chapter|document|tutorial|article)s?,?_(?:we|you|will|explains?|describes?|shows?|covers?)
    ^let's_(?:take_a_look|look|see|start|get_started)
  numbered: (?:number|step|section|chapter|figure|table)_\d+
  pronouns: >-
    \bit(?!(?:'s|_is)_(?:\w+_)?(?:(?:im)?possible|(?:un)?safe|common|important|necessary|recommended|best|better|easy|useful)_(?:to|for|that))
    its they their them he him his she her this these those the_two the_latter the_former the_same(?!_\w) here
  demonstratives: this these those the_two(?!_\w) the_latter the_former the_same(?!_\w) here
  choice: or
  joins: but which because while whereas although though if unless so_that
  splits: in on at by for with from during through
  source: >-
    passage excerpt the_text this_text the_document this_document the_article this_article the_sentence this_sentence
    the_paragraph the_context(?!_of) this_section described_here in_the_source given_information main_idea main_topic
  layout: the_author mentioned the_above the_following the_table this_table the_list the_example
  limit: only some most few until between
  elsewhere: (?:ones?|listed|shown|described|defined|of_the|mentioned|see|example|table|figure|section)_(?:above|below)(?!_\d|_the)
  connective: >-
    note_that also(?!_known) (?:however|notably|also|additionally|furthermore|moreover|therefore|thus|hence|similarly|finally|specifically)(?=,)
    (?:in_addition|for_example|for_instance|as_an_example|as_such|on_the_other_hand)(?=,)
  contrary: nothing nobody fail avoid prevent stop lack skip ignor unable instead rather forbid
  modal: can could may probably perhaps about around
  hedge: propos plans planned planning intend alleg claim believ thought suggests suggest\w*_that might rumo estimat expect hypothes
    possibl probabl likely reportedly opin suspect
  condition: if unless when whenever in_case provided_that as_long_as
  warning: warning caution danger attention important
  note: note tip hint notice info remark
  harm: >-
    can(?:not|'t|_not)_be_(?:undone|reversed|reverted|recovered|restored) irreversib unrecoverab data_loss loss_of_data
    (?:lose|losing)_(?:all|any|data|your) (?:will|may|can|are|is)(?:_be)?_lost permanently_(?:delet|remov|eras|destroy|lost)
    (?:delet|remov|eras|destroy)\w+(?:_\w+){0,4}_permanently use_with_(?:care|caution) be_careful destructive dangerous
  how-to: you your use run set call pass click press select enter add install open to_\w+.{0,60}, can_be must should
  why: because since due_to owing_to so_that in_order_to therefore reason as_a_result to_(?:avoid|prevent|protect|ensure|keep|allow)
  what-if: if unless when whenever once otherwise without in_case
  comparison: than unlike whereas while compared differs? instead either both versus
  troubleshooting: errors? fail\w* problems? issues? cause remedy fix\w* cannot wrong broken blocked stuck crash\w* debug\w*
  numbers: one two three four five six seven eight nine ten eleven twelve
  appendix: >-
    references see_also external_links further_reading bibliography citations footnotes works_cited sources notes contents
    table_of_contents index navigation related_pages related_links
German:
  function: >-
    der die das den dem des ein eine einer eines einem einen und oder aber wenn als von vom in im an am auf zu zum zur
    für aus bei mit nach über unter durch um vor ist sind war waren wird werden wurde wurden sein hat haben hatte kann
    können muss müssen darf soll es er sie ihr ihre seine sich man wer was wann wo wie warum welche welcher welches
    welchen welchem wofür wodurch womit viel viele lange oft auch nur noch nicht kein keine keinen keinem keiner pro je dass diese dieser dieses
  negation: nein nicht kein keine keinen keinem keiner nie niemals ohne weder
  backward: es er sie diese dieser dieses dies dabei dadurch deshalb daher außerdem jedoch dort danach ihre seine
  conditional: in_diesem_fall andernfalls sonst
  pronouns: er sie ihn ihm diese dieser dieses dies dort
  demonstratives: diese dieser dieses dies dort
  choice: oder
  joins: aber weil während obwohl wenn
  splits: in im an am auf mit für von vom zu
  source: der_text dem_text im_text textabschnitt laut_text der_abschnitt im_abschnitt das_dokument im_dokument erwähnt
  hedge: vorschl vorgeschl plant geplant beabsicht angeblich vermut könnte schätz
  condition: wenn falls sofern
  warning: warnung achtung vorsicht gefahr wichtig
  note: hinweis tipp anmerkung
  harm: unwiderruflich datenverlust nicht_rückgängig endgültig_gelöscht
  numbers: eins zwei drei vier fünf sechs sieben acht neun zehn elf zwölf
  appendix: literatur einzelnachweise weblinks siehe_auch quellen inhaltsverzeichnis
Italian:
  function: >-
    il lo la i gli le l un uno una e o ma se di del dello della dei degli delle dell a al allo alla ai alle all da dal
    dalla dai in nel nella nei nelle nell con su sul sulla per tra fra è sono era erano fu stato stata essere ha hanno può
    deve viene che chi cosa come quando dove perché quale quali qual quanto quanta quanti quante si non anche più questo questa
  negation: non mai nessun nessuno nessuna senza né
  backward: esso essa essi esse questo questa questi queste ciò inoltre tuttavia quindi poi lui lei
  conditional: in_(?:questo|tal)_caso altrimenti
  pronouns: esso essa essi esse questo questa questi queste ciò lui lei
  demonstratives: questo questa questi queste ciò
  choice: o
  joins: ma perché mentre quando se
  splits: in nel nella a con per da
  source: il_testo nel_testo del_testo brano il_documento nel_documento menzionato menzionata
  hedge: propon propost intend presunt potrebb stima probabil
  condition: se quando qualora
  warning: attenzione avvertenza pericolo importante
  note: nota suggerimento
  harm: irreversibil perdita_d\w+_dati
  numbers: uno due tre quattro cinque sei sette otto nove dieci undici dodici
  appendix: bibliografia voci_correlate collegamenti_esterni indice riferimenti
French:
  function: >-
    le la les l un une des du de d et ou mais si à au aux en dans sur sous par pour avec est sont était été être a ont
    peut doit il elle ils elles se s ce cette ces qui que qu quoi quel quelle quels quelles quand où comment pourquoi
    combien ne n pas plus aussi son sa ses leur t
  negation: pas jamais aucun aucune sans ni
  backward: il elle ils elles ce cette ces cela celui celle cependant ainsi ensuite
  conditional: dans_ce_cas sinon
  pronouns: cette ces cela celui celle
  demonstratives: cette ces cela
  choice: ou
  joins: mais car lorsque quand si
  splits: en dans à avec pour par
  source: le_texte du_texte ce_texte le_passage le_document mentionné mentionnée
  hedge: propos prévoi prévu envisag prétend pourrai estim probabl
  condition: si lorsque quand
  warning: attention avertissement danger important
  note: remarque note astuce conseil
  harm: irréversib perte_de_données
  numbers: un deux trois quatre cinq six sept huit neuf dix onze douze
  appendix: références voir_aussi liens_externes bibliographie sommaire table_des_matières
Spanish:
  function: >-
    el la los las un una unos unas y o pero si de del a al en con por para sobre entre es son era fue fueron ser está
    están ha han puede debe se su sus lo le que qué quién cuál cuáles cuándo dónde cómo cuánto cuánta cuántos cuántas no
    más también este esta como
  negation: no nunca jamás ningún ninguna sin ni tampoco
  backward: él ella ellos ellas este esta estos estas esto eso además sin_embargo luego
  conditional: en_(?:este|ese|tal)_caso de_lo_contrario
  pronouns: él ella ellos ellas este esta estos estas esto eso
  demonstratives: este esta estos estas esto eso
  choice: o
  joins: pero porque mientras cuando aunque si
  splits: en a con para por
  source: el_texto del_texto el_pasaje el_documento mencionado mencionada
  hedge: propon propuest planea prevé supuest podría estim probabl
  condition: si cuando a_menos_que
  warning: advertencia atención precaución peligro importante
  note: nota consejo aviso
  harm: irreversib pérdida_de_datos no_se_puede_deshacer
  numbers: uno dos tres cuatro cinco seis siete ocho nueve diez once doce
  appendix: referencias véase_también enlaces_externos bibliografía índice
Japanese:
  function: 何 誰 年 月 日 場 所 理 由 方 法
  negation: ない なかっ ません ずに
  backward: それ その これ この そこ 彼 また しかし さらに そして
  conditional: この場合 その場合
  pronouns: それ その これ この 彼
  source: 本文 文章 文書 上記
  hedge: 提案 予定 計画 かもしれ とされ 推定
  warning: 警告 注意 危険 重要
  note: 注記 メモ ヒント
  harm: 元に戻せ 復元でき
  appendix: 脚注 参考文献 関連項目 外部リンク 目次 出典
Chinese:
  function: 的 了 是 在 和 与 有 什 么 哪 谁 多 少 吗 呢 为 何 如 时 候 个 年
  negation: 不 没 未 无
  backward: 它 这 该 他 她 此 其
  conditional: 在这种情况下 否则
  pronouns: 它 这 该
  source: 文中 本文 这段 上述
  hedge: 提议 计划 可能 据称 估计
  warning: 警告 注意 危险 重要
  note: 说明 提示 备注
  harm: 不可逆 无法恢复 永久删除
  appendix: 参考文献 参考资料 参见 外部链接 目录
